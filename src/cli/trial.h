/* SPDX-License-Identifier: MIT */
/* Runs the program that the options name, and triages what that leaves. */
#ifndef VGCL_CLI_TRIAL_H
#define VGCL_CLI_TRIAL_H

#include "cli/analysis.h"
#include "launch/launch.h"

/*
 * Sets the analysis's report, and how the program ended. If it fails, the result has the status to
 * exit with.
 */
bool trial_run(struct analysis *analysis, struct launch_result *result, GError **error);

#endif
