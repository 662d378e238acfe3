/* SPDX-License-Identifier: MIT */
/* The margin (redzone) on each side of a guarded buffer: its pattern, and finding writes to it. */
#ifndef VGCL_TRACKER_CHANGE_GUARD_MARGIN_H
#define VGCL_TRACKER_CHANGE_GUARD_MARGIN_H

#include "tracker/log_format.h"

#include "tracker/base/base.h"

/* A page, so that a buffer keeps whatever alignment its driver gives. */
#define WIDE_MARGIN ((size_t)TRACK_GUARD_MARGIN)

/* The smallest margin. Every margin's size is a multiple of this. */
#define NARROW_MARGIN ((size_t)256)

enum side { BEFORE, AFTER, SIDES };

/* No two margins have the same pattern, or a copy from one to another would not show. */
struct margin {
    uint64_t serial; /* of its buffer */
    enum side side;
    size_t size;
};

void margin_poison(struct margin margin, unsigned char *bytes);

/* The distance from the buffer to the farthest changed byte, counting from 1; 0 if none changed. */
size_t margin_reach(struct margin margin, const unsigned char *found);

/* Whether the writes are so near the margin's far end that they may have crossed it, either way. */
static inline bool margin_is_crossed(size_t size, size_t reach)
{
    return reach > size - NARROW_MARGIN / 2;
}

#endif
