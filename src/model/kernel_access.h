/* SPDX-License-Identifier: MIT */
/* A wrong access that a rewritten kernel recorded, and the words for it. Strings are interned. */
#ifndef VGCL_MODEL_KERNEL_ACCESS_H
#define VGCL_MODEL_KERNEL_ACCESS_H

#include "model/frame.h"

/* The file of a line whose source is not known to come from one. */
#define KERNEL_SOURCE_NAME "<source>"

struct kernel_access {
    const struct frame *site; /* in the kernel's source; NULL for any other diagnostic */
    const char *quote;
    const char *array; /* the variable or member, or NULL if it is all of an argument's memory */
    bool writes;
    char axis;        /* of an image: 'x', 'y' or 'z'; otherwise 0 */
    uint64_t element; /* the size of what the index counts; 0 if that is not known */

    /* Of the first launch that had the fault. Distances are as in struct rewrite_entry. */
    uint64_t nearest;
    uint64_t farthest;
    uint64_t width;
    uint64_t items;
    uint64_t first_item[3];
    unsigned dimensions;

    /* Of a race: its verb, and the access that it races with. A barrier has a condition instead. */
    const char *verb;
    struct {
        const struct frame *site; /* or NULL */
        const char *quote;
        const char *verb;
        uint64_t item[3];
    } other;
};

struct diagnostic;

/* `path` may be NULL. */
const struct frame *kernel_site_intern(const char *path, const char *function, unsigned line);

/* What follows the kernel's name, such as "read index 8 of window, whose length is 8". */
const char *kernel_access_sentence(const struct diagnostic *diagnostic);

/* Which work-items did it, and how far they went. */
const char *kernel_access_extent(const struct diagnostic *diagnostic);

/* What the second line has to do with it. */
const char *kernel_access_other(const struct diagnostic *diagnostic);

#endif
