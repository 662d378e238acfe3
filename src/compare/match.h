/* SPDX-License-Identifier: MIT */
/* The one matcher: it pairs things of an older and a newer report by their anchors. */
#ifndef VGCL_COMPARE_MATCH_H
#define VGCL_COMPARE_MATCH_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* One way to recognise a thing. `variant` is passed to the functions, so anchors can share them. */
struct anchor {
    /* Equal for things that may be the same. It is 0 for one that has no such anchor, or is taken.
     */
    uint64_t (*key)(const void *thing, bool is_old, unsigned variant);

    /* Pairs two things with equal keys, unless they differ otherwise. Returns whether it has. */
    bool (*pair)(void *old, void *new, unsigned variant);
    unsigned variant;
};

/* Tries the anchors in order. A new thing is tried against a bounded number of old ones. */
void match(const GPtrArray *older, const GPtrArray *newer, const struct anchor *anchors,
           size_t count);

#endif
