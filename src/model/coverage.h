/* SPDX-License-Identifier: MIT */
/* Whether a check covered a process and, if not, why. */
#ifndef VGCL_MODEL_COVERAGE_H
#define VGCL_MODEL_COVERAGE_H

#include <stdbool.h>

enum gap {
    GAP_NONE,

    /* What the user chose to leave out. */
    GAP_NO_MEMCHECK,
    GAP_NO_TRACKER,
    GAP_NO_LEAK_CHECK,
    GAP_LEAKS_NOT_SHOWN,
    GAP_OPTION,
    GAP_EXEC_BEFORE_LEAK_CHECK,
    GAP_NOT_FOLLOWED,
    GAP_SANITIZER_NO_LEAKS,
    GAP_SANITIZER_ONLY_LEAKS,
    GAP_SANITIZER_HIDDEN,
    GAP_SANITIZER_CHILD_SKIPPED,

    /* What slipped past a check that was asked for. */
    GAP_DAMAGED_LOG,
    GAP_LOG_STOPS_EARLY,
    GAP_LOG_MISSING,
    GAP_HIDDEN_LEAKS,
    GAP_DIVERTED_LEAKS,
    GAP_UNLISTED_LEAKS,
    GAP_UNLISTED_ERRORS,
    GAP_VALGRIND_FAILED,
    GAP_CHILD_NOT_STARTED,
    GAP_PRIVILEGED,
    GAP_OUTSIDE_MEMCHECK,
    GAP_MAYBE_OUTSIDE_MEMCHECK,
    GAP_STOPPED,
    GAP_OUTLIVED,
    GAP_STILL_RUNNING,
    GAP_ENDED_ABRUPTLY,
    GAP_NOT_ATTACHED,
    GAP_TRACKER_LOG_UNWRITABLE,
    GAP_TRACKER_LOG_DAMAGED,
    GAP_TRACKER_OVERFLOWED,
    GAP_UNKNOWN_EXTENSION,
    GAP_TRACKER_INTERRUPTED,
    GAP_SANITIZER_ABORTED,
    GAP_SANITIZER_SKIPPED,
    GAP_SANITIZER_UNLISTED,
    GAP_NOT_SANITIZED,
    GAP_COUNT,
};

struct coverage {
    enum gap gap;
    const char *detail; /* interned, or NULL */
};

/* Whether the gap keeps a run from passing. */
bool gap_escapes(enum gap gap);

/* What closes the gap, or NULL. */
const char *gap_cure(enum gap gap);

/* The word that saved runs use. gap_parse() gives GAP_COUNT for an unknown one. */
const char *gap_name(enum gap gap);
enum gap gap_parse(const char *name);

/* Notes a gap. The first one stays, unless it was the user's choice and this one is not. */
void coverage_note(struct coverage *coverage, enum gap gap, const char *detail);

/* Why the check did not cover the process, interned; NULL if it did. */
const char *coverage_reason(const struct coverage *coverage);

#endif
