/* SPDX-License-Identifier: MIT */
/* A *setting* is an option as it was given, with its origin and the base of its relative path. */
#ifndef VGCL_CLI_SETTINGS_H
#define VGCL_CLI_SETTINGS_H

#include "cli/option_table.h"
#include "model/run.h"

#define SETTINGS_VARIABLE "VGCL_OPTS"

/*
 * Where a setting came from, weakest first. For a single value the strongest layer wins, and within
 * a layer the last setting. Lists accumulate. A saved run's settings already include the .vgclrc
 * and VGCL_OPTS that it was made with.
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
 * name, and *operands is set to the index of the first operand.
 */
bool settings_add_command_line(GArray *settings, enum command_id command, int argc, char **argv,
                               int *operands, GError **error);
bool settings_add_saved_run(GArray *settings, enum command_id command, const struct run *run,
                            GError **error);
bool settings_add_variable(GArray *settings, enum command_id command, GError **error);

/*
 * Adds a setting for the option `name`. The caller fills in its value, layer, origin and base. An
 * option that belongs only to other commands is skipped.
 */
bool settings_add_named(GArray *settings, enum command_id command, struct setting setting,
                        const char *name, GError **error);

/* Returns the option with this name, such as "--output" or "-o", or NULL. */
const struct option_spec *settings_find_option(const char *name);

/* Whether the flag of this name is on. */
bool settings_have_flag(const GArray *settings, const char *name);

/* The setting as a word of a command line, interned. */
const char *setting_text(const struct setting *setting);

#endif
