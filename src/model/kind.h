/* SPDX-License-Identifier: MIT */
/* The kinds of record and finding: Valgrind's that vgcl tells apart, and the tracker's. */
#ifndef VGCL_MODEL_KIND_H
#define VGCL_MODEL_KIND_H

#include <stdbool.h>

enum kind {
    KIND_OTHER, /* it has only a name, which is carried through */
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

/* For readers. Several names, such as those of leaks, may have one kind. */
enum kind kind_parse(const char *name);

/* The name of a kind that has only one. */
const char *kind_name(enum kind kind);

/* The names that kind_explain() knows, one a line. For g_free(). */
char *kind_list(void);

/* The meaning, the fix, the check and an example, for g_free(); or NULL. Case does not matter. */
char *kind_explain(const char *name);

/* Only the meaning and the fix, on one line, and for any name. Borrowed. */
const char *kind_help(const char *name);

#endif
