/* SPDX-License-Identifier: MIT */
/* The command line and environment of a run. Vectors are for g_strfreev(). */
#ifndef VGCL_LAUNCH_COMMAND_H
#define VGCL_LAUNCH_COMMAND_H

#include "launch/launch.h"

char **command_arguments(const struct launch *launch);

/* Returns NULL with *error set if the tracker cannot be loaded. */
char **command_environment(const struct launch *launch, GError **error);

/* Removes what command_environment() may have put in the run's directory. */
void command_clean_up(const struct launch *launch);

#endif
