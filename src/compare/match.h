/* SPDX-License-Identifier: MIT */
/* Pairs items of an older and a newer report, such as findings or routes, by a list of anchors. */
#ifndef VGCL_COMPARE_MATCH_H
#define VGCL_COMPARE_MATCH_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * One way to recognise an item. `variant` is passed to both functions, so anchors can share them.
 */
struct anchor {
    /*
     * Equal for items that may be the same; 0 if the item lacks this anchor or is already paired.
     */
    uint64_t (*key)(const void *thing, bool is_old, unsigned variant);

    /* Pairs two items with equal keys, unless they differ otherwise. Returns whether it did. */
    bool (*pair)(void *old, void *new, unsigned variant);
    unsigned variant;
};

/* Tries the anchors in order. Each new item is tried against a bounded number of old items. */
void match(const GPtrArray *older, const GPtrArray *newer, const struct anchor *anchors,
           size_t count);

#endif
