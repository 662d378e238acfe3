/* SPDX-License-Identifier: MIT */
/* What the settings come to, once their precedence is applied and their values are parsed. */
#ifndef VGCL_CLI_OPTIONS_H
#define VGCL_CLI_OPTIONS_H

#include "cli/settings_file.h"
#include "output/format.h"

enum { STATUS_OK, STATUS_FINDINGS, STATUS_USAGE, STATUS_INCOMPLETE };

enum choice { CHOICE_DEFAULT, CHOICE_YES, CHOICE_NO };

/* Strings are interned. Lists are of struct setting, the strongest layer first. */
struct options {
    enum command_id command;
    const GArray *settings; /* borrowed */
    struct settings_file settings_file;
    char **operands;
    int operand_count;
    bool help, no_config;

    const char *format, *output, *color;
    const char *source_root, *category; /* NULL for the format's default */
    const char *also[FORMAT_COUNT];     /* the file of --json and the like, or NULL */
    const char *vendor_report, *gen_suppressions;
    unsigned show, fail_on, leak_kinds;
    bool fail_on_growth, device_memory;
    uint64_t device_budget;

    GArray *rules; /* --user, --vendor and --rules, in order */
    GArray *suppressions, *references, *baselines, *against;
    bool no_calibration;

    const char *save, *valgrind, *platform;
    GArray *valgrind_options;
    enum choice trace_children;
    struct check_choices checks;
    unsigned named_checks; /* the checks that --check gave by name, as bits */
    uint64_t wait_seconds;
    bool native, no_track, origins, debug;
    bool quiet; /* only vgcl-valgrind sets this */

    bool clean, portable, lsan, append, flags;
    uint64_t callers;
    uint64_t iterations[2];
};

/* Fills in all but the operands. Call options_clear() afterwards, even on failure. */
bool options_resolve(struct options *options, enum command_id command, const GArray *settings,
                     GError **error);
void options_clear(struct options *options);

/* Adds VGCL_OPTS and .vgclrc to the command line's settings, and calls options_resolve(). */
bool options_load(struct options *options, enum command_id command, GArray *settings,
                  GError **error);

/*
 * A list's values, weakest first, as a NULL-terminated vector for g_free(): with `kept` the values
 * that came from a saved run, and otherwise the rest.
 */
const char **options_values(const GArray *list, bool kept);

/* Reads a list of verdicts or of kinds of leak into bits. */
bool options_parse_set(const char *text, enum option_type type, unsigned *set);

/*
 * Expands %p, %q{VAR} and %% as Valgrind does. The result is
 * interned, or NULL if VAR is not set.
 */
const char *options_expand_path(const char *path, uint64_t pid);

/* If the error is about a value that is not on the command line, prefixes the value's origin. */
void options_locate_error(const struct options *options, GError **error);

#endif
