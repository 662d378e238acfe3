/* SPDX-License-Identifier: MIT */
/* Every command's options. One table drives the parser and the help. */
#ifndef VGCL_CLI_OPTIONS_H
#define VGCL_CLI_OPTIONS_H

#include "output/format.h"

enum { STATUS_OK, STATUS_FINDINGS, STATUS_USAGE, STATUS_INCOMPLETE };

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
};

/* Strings are the command line's, or interned. */
struct options {
    char **operands;
    int operand_count;
    bool help;

    const char *format, *output, *color, *source_root;
    const char *json, *sarif, *junit, *html, *vendor_report, *gen_suppressions;
    unsigned show, fail_on, leak_kinds;

    GPtrArray *rules; /* in order: "--user=...", "--vendor=..." or "--rules=..." */
    GPtrArray *suppressions, *references, *against;
    const char *baseline;
    bool no_calibration;

    const char *save, *valgrind, *platform;
    GPtrArray *valgrind_options;
    bool native, no_track, trace_children;

    bool clean, portable, append, flags;
    uint64_t callers;
    uint64_t iterations[2];
};

void options_init(struct options *options);
void options_clear(struct options *options);

/* argv[0] is the command's name. */
bool options_parse(struct options *options, enum command_id command, int argc, char **argv,
                   GError **error);

/* Appends a command's options, for its help. */
void options_describe(enum command_id command, GString *out);

#endif
