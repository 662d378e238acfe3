/* SPDX-License-Identifier: MIT */
/* What the settings come to, once their precedence is applied and their values are parsed. */
#ifndef VGCL_CLI_OPTIONS_H
#define VGCL_CLI_OPTIONS_H

#include "cli/settings.h"
#include "output/format.h"

enum { STATUS_OK, STATUS_FINDINGS, STATUS_USAGE, STATUS_INCOMPLETE };

enum choice { CHOICE_DEFAULT, CHOICE_YES, CHOICE_NO };

/* Strings are interned. Lists are of struct setting, the strongest layer first. */
struct options {
    enum command_id command;
    const GArray *settings; /* borrowed */
    char **operands;
    int operand_count;
    bool help;

    const char *format, *output, *color, *source_root;
    const char *json, *sarif, *junit, *html, *vendor_report, *gen_suppressions;
    unsigned show, fail_on, leak_kinds;
    bool fail_on_growth;

    GArray *rules; /* --user, --vendor and --rules, in order */
    GArray *suppressions, *references, *baselines, *against;
    bool no_calibration;

    const char *save, *valgrind, *platform;
    GArray *valgrind_options;
    enum choice trace_children, in_flight;
    uint64_t wait_seconds;
    bool native, no_track, guard, origins;

    bool clean, portable, append, flags;
    uint64_t callers;
    uint64_t iterations[2];
};

/* Sets all but the operands. Call options_clear() whether or not it fails. */
bool options_resolve(struct options *options, enum command_id command, const GArray *settings,
                     GError **error);
void options_clear(struct options *options);

/* A list's values from one layer, as a NULL-terminated vector for g_free(). */
const char **options_values(const GArray *list, enum layer layer);

#endif
