/* SPDX-License-Identifier: MIT */
/* Every command's options. One table drives the parser, the help and what a saved run keeps. */
#ifndef VGCL_CLI_OPTION_TABLE_H
#define VGCL_CLI_OPTION_TABLE_H

#include <glib.h>
#include <stdbool.h>

/* Bits, so that an option can name the commands that take it. */
enum command_id {
    COMMAND_RUN = 1 << 0,
    COMMAND_REPORT = 1 << 1,
    COMMAND_SUPPRESS = 1 << 2,
    COMMAND_MERGE = 1 << 3,
    COMMAND_LINT = 1 << 4,
    COMMAND_CALIBRATE = 1 << 5,
    COMMAND_DIFF = 1 << 6,
    COMMAND_PATHS = 1 << 7,
    COMMAND_EXPLAIN = 1 << 8,
};

enum option_type {
    OPTION_FLAG,
    OPTION_CHOICE,     /* a flag whose default depends on the program */
    OPTION_CHECK_FLAG, /* a flag that turns the check of its own name on or off */
    OPTION_CHECKS_ON,
    OPTION_CHECKS_OFF,
    OPTION_TEXT,
    OPTION_PATH,
    OPTION_OUTPUT, /* a path, in which `run` expands %p and %q{VAR} */
    OPTION_LIST,
    OPTION_PATHS,
    OPTION_FORMAT,
    OPTION_COLOR,
    OPTION_VERDICTS,
    OPTION_LEAK_KINDS,
    OPTION_CALLERS,
    OPTION_SECONDS,
    OPTION_SIZE,
    OPTION_ITERATIONS,
};

struct option_spec {
    const char *name;
    const char *argument; /* NULL for a flag */
    unsigned commands;
    enum option_type type;
    size_t offset;    /* in struct options */
    const char *help; /* NULL for OPTION_FORMAT, whose help lists the formats */
};

/* Ends with an entry whose name is NULL. */
extern const struct option_spec option_table[];

/* NULL if there is no option of this name. */
const struct option_spec *option_find(const char *name);

/* Whether a saved run keeps the option, because the run's findings depend on it. */
bool option_is_kept(const struct option_spec *option);

/* Whether the option needs no value, and may take "yes" or "no". */
bool option_is_switch(const struct option_spec *option);

/* Appends a command's options, for its help. */
void option_table_describe(enum command_id command, GString *out);

#endif
