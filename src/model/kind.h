/* SPDX-License-Identifier: MIT */
/* The kinds of record and finding: Valgrind's that vgcl tells apart, and the tracker's. */
#ifndef VGCL_MODEL_KIND_H
#define VGCL_MODEL_KIND_H

#include <stdbool.h>

enum kind {
    KIND_OTHER, /* any other kind; only its name is kept */
    KIND_LEAK,
    KIND_INVALID_READ,
    KIND_INVALID_WRITE,
    KIND_UNINITIALISED,
    KIND_CLIENT_CHECK,
    KIND_FATAL_SIGNAL,
    KIND_UNRELEASED_OBJECT,
    KIND_UNMAPPED_REGION,
    KIND_LIVE_OBJECT,
    KIND_OBJECT_GROWTH,
    KIND_OVER_RELEASE,
    KIND_USE_AFTER_RELEASE,
    KIND_HOST_MEMORY_IN_USE,
    KIND_USE_AFTER_UNMAP,
    KIND_KERNEL_OVERRUN,
    KIND_DEVICE_MEMORY_BUDGET,
};

/*
 * Returns KIND_OTHER for an unknown name. Several names, such as those of leaks, may share a kind.
 */
enum kind kind_parse(const char *name);

/* Returns the kind's name. Only for a kind that has a single name. */
const char *kind_name(enum kind kind);

/* The names that kind_explain() knows, one a line. For g_free(). */
char *kind_list(void);

/*
 * Returns the kind's entry in kinds.txt (meaning, fix, check and example) for g_free(), or NULL if
 * there is none. Ignores the name's case.
 */
char *kind_explain(const char *name);

/* Returns the meaning and the fix on one line, or a general text for an unknown name. Borrowed. */
const char *kind_help(const char *name);

#endif
