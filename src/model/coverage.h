/* SPDX-License-Identifier: MIT */
/* Whether a check covered a process and, if not, why. */
#ifndef VGCL_MODEL_COVERAGE_H
#define VGCL_MODEL_COVERAGE_H

#include <stdbool.h>

enum gap {
    GAP_NONE,

    /* Gaps that the user chose. */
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

    /* Gaps in a check that the user asked for. gap_escapes() is true from here on. */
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

/* Returns advice on how to close the gap, or NULL. */
const char *gap_cure(enum gap gap);

/* The gap's name in saved runs. gap_parse() returns GAP_COUNT for an unknown name. */
const char *gap_name(enum gap gap);
enum gap gap_parse(const char *name);

/*
 * Records a gap. An earlier gap is kept, unless the user chose it and did not choose the new gap.
 */
void coverage_note(struct coverage *coverage, enum gap gap, const char *detail);

/* Why the check did not cover the process, interned; NULL if it did. */
const char *coverage_reason(const struct coverage *coverage);

#endif
