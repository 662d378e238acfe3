/* SPDX-License-Identifier: MIT */
/* The commands. Each has a file of its own, and main.c has the list. */
#ifndef VGCL_CLI_COMMAND_H
#define VGCL_CLI_COMMAND_H

#include "cli/options.h"

struct command {
    const char *name;
    enum command_id id;
    const char *operands; /* for the usage line */
    const char *summary;
    const char *description;
    int fewest_operands;
    int most_operands; /* -1 for any number */

    /* Returns the exit status. main() prints *error, if that is set. */
    int (*run)(const struct options *options, GError **error);
};

extern const struct command command_run, command_report, command_suppress, command_merge,
    command_lint, command_calibrate, command_diff, command_explain, command_paths;

#endif
