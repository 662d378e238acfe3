/* SPDX-License-Identifier: MIT */
/* Runs the program that the options name, and triages the resulting logs. */
#ifndef VGCL_CLI_TRIAL_H
#define VGCL_CLI_TRIAL_H

#include "cli/analysis.h"
#include "launch/launch.h"

/*
 * Sets analysis->report, and stores how the program ended in *result. On failure, sets *error, and
 * result->status is the status to exit with.
 */
bool trial_run(struct analysis *analysis, struct launch_result *result, GError **error);

#endif
