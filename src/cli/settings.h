/* SPDX-License-Identifier: MIT */
/* Options as they were given: each with its origin, and the directory that its path starts from. */
#ifndef VGCL_CLI_SETTINGS_H
#define VGCL_CLI_SETTINGS_H

#include "cli/option_table.h"
#include "model/run.h"

#define SETTINGS_VARIABLE "VGCL_OPTS"

/*
 * Weakest first. Of single values the strongest wins, and within a layer the last. Lists add up.
 * A saved run has had its own file and variable applied already.
 */
enum layer { LAYER_FILE, LAYER_VARIABLE, LAYER_SAVED_RUN, LAYER_COMMAND_LINE, LAYER_COUNT };

/* Strings are interned. */
struct setting {
    const struct option_spec *option;
    const char *value; /* NULL if none was given */
    enum layer layer;
    const char *origin; /* for messages; NULL for the command line */
    const char *base;   /* NULL for the working directory */
};

/*
 * Each appends to an array of struct setting, or fails with *error set. argv[0] is the command's
 * name, and *operands is set to where those start in argv.
 */
bool settings_add_command_line(GArray *settings, enum command_id command, int argc, char **argv,
                               int *operands, GError **error);
bool settings_add_saved_run(GArray *settings, enum command_id command, const struct run *run,
                            GError **error);
bool settings_add_variable(GArray *settings, enum command_id command, GError **error);

/*
 * Adds a setting whose layer, origin and base are filled in. It is left out if the option is only
 * other commands'.
 */
bool settings_add_named(GArray *settings, enum command_id command, struct setting setting,
                        const char *name, GError **error);

/* The option with this name and its dashes, such as "--output" or "-o"; NULL if there is none. */
const struct option_spec *settings_find_option(const char *name);

/* Whether the flag of this name is on. */
bool settings_have_flag(const GArray *settings, const char *name);

/* The setting as a word of a command line, interned. */
const char *setting_text(const struct setting *setting);

#endif
