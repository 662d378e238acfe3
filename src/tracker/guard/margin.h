/* SPDX-License-Identifier: MIT */
/* What lies on either side of a guarded buffer, and how to tell that a kernel wrote there. */
#ifndef VGCL_TRACKER_GUARD_MARGIN_H
#define VGCL_TRACKER_GUARD_MARGIN_H

#include "tracker/log_format.h"

#include "tracker/base/base.h"

/* A page, so that a buffer keeps whatever alignment its driver gives. */
#define MARGIN ((size_t)TRACK_GUARD_MARGIN)

enum side { BEFORE, AFTER, SIDES };

/* Call this once before margin_pattern(), with the store's lock held. */
void margin_prepare(void);

/*
 * The MARGIN bytes that one margin holds, which stay at that address. Buffers with neighbouring
 * serial numbers have different ones, or a copy from one margin to another would not show.
 */
const unsigned char *margin_pattern(uint32_t serial, enum side side);

/* How far from the buffer the farthest changed byte is, counting from 1. It is 0 if none is. */
size_t margin_reach(const unsigned char *found, const unsigned char *pattern, enum side side);

/* Whether writes that reach this far may well have gone on, or have come from outside. */
static inline bool margin_is_crossed(size_t reach)
{
    return reach > MARGIN - 128;
}

#endif
