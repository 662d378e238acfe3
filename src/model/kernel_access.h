/* SPDX-License-Identifier: MIT */
/* A wrong access that a rewritten kernel recorded, and messages about it. Strings are interned. */
#ifndef VGCL_MODEL_KERNEL_ACCESS_H
#define VGCL_MODEL_KERNEL_ACCESS_H

#include "model/frame.h"

/* Stands in for the file name when a kernel's source is not known to come from a file. */
#define KERNEL_SOURCE_NAME "<source>"

struct kernel_access {
    const struct frame *site; /* in the kernel's source; NULL for any other diagnostic */
    const char *quote;
    const char *array; /* the variable or member; NULL for an argument's whole memory */
    bool writes;
    char axis;        /* of an image: 'x', 'y' or 'z'; otherwise 0 */
    uint64_t element; /* size in bytes of an indexed element; 0 if unknown */

    /* From the first launch that had the fault. Distances are as in struct rewrite_entry. */
    uint64_t nearest;
    uint64_t farthest;
    uint64_t width;
    uint64_t items;
    uint64_t first_item[3];
    unsigned dimensions;

    /* For a race: a verb for this access, and the access that it races with. For a divergent
     * barrier, `other` is the condition at which the work-items part. */
    const char *verb;
    struct {
        const struct frame *site; /* or NULL */
        const char *quote;
        const char *verb;
        uint64_t item[3];
    } other;
};

struct diagnostic;

/* Interns a frame for a line of a kernel's source. `path` may be NULL. */
const struct frame *kernel_site_intern(const char *path, const char *function, unsigned line);

/* The message after the kernel's name, such as "read index 8 of window, whose length is 8". */
const char *kernel_access_sentence(const struct diagnostic *diagnostic);

/* Describes which work-items made the access, and how far they went. */
const char *kernel_access_extent(const struct diagnostic *diagnostic);

/* Describes the line in `other`: the racing access, or the condition before a barrier. */
const char *kernel_access_other(const struct diagnostic *diagnostic);

#endif
