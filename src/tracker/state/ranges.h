/* SPDX-License-Identifier: MIT */
/* Ranges of addresses or offsets, and an interval tree of them. */
#ifndef VGCL_TRACKER_STATE_RANGES_H
#define VGCL_TRACKER_STATE_RANGES_H

#include "tracker/base/base.h"

/* From `start` up to, but not including, `end`. */
struct range {
    uint64_t start;
    uint64_t end;
};

/* No range ends beyond this. */
#define RANGE_LIMIT (UINT64_C(1) << 62)
#define ALL_MEMORY ((struct range){0, RANGE_LIMIT})

static inline bool range_is_empty(struct range range)
{
    return range.start >= range.end;
}

static inline size_t range_size(struct range range)
{
    return range_is_empty(range) ? 0 : (size_t)(range.end - range.start);
}

static inline struct range range_intersection(struct range a, struct range b)
{
    return (struct range){a.start > b.start ? a.start : b.start, a.end < b.end ? a.end : b.end};
}

static inline struct range range_hull(struct range a, struct range b)
{
    return (struct range){a.start < b.start ? a.start : b.start, a.end > b.end ? a.end : b.end};
}

/* Empty if it would pass RANGE_LIMIT. */
static inline struct range range_at(uint64_t start, uint64_t size)
{
    bool fits = start < RANGE_LIMIT && size <= RANGE_LIMIT - start;

    return fits ? (struct range){start, start + size} : (struct range){0, 0};
}

/*
 * A tree node, embedded in a record. Its bounds are disguised, so that Memcheck does not take them
 * for pointers.
 */
struct range_node {
    struct range_node *children[2];
    struct range disguised;
    uint64_t reach; /* the greatest disguised end in its subtree */
};

/* The ranges in a tree may overlap. Zero it to initialise. Operations take logarithmic time. */
struct range_tree {
    struct range_node *root;
};

/* Sets the range of a node that is in no tree. A node also keeps its range after its removal. */
void range_node_set(struct range_node *node, struct range range);
struct range range_of(const struct range_node *node);
void range_tree_add(struct range_tree *tree, struct range_node *node, struct range range);
void range_tree_remove(struct range_tree *tree, struct range_node *node);

/*
 * The next node, by start, that overlaps the range: after `previous`, or the first if that is
 * NULL. Returns NULL if there is none.
 */
struct range_node *range_tree_next(const struct range_tree *tree, const struct range_node *previous,
                                   struct range range);

static inline struct range_node *range_tree_first(const struct range_tree *tree, struct range range)
{
    return range_tree_next(tree, NULL, range);
}

/* The first part of the range that no node covers, which is empty if there is none. */
struct range range_tree_first_gap(const struct range_tree *tree, struct range range);

/*
 * A set is a tree that owns its nodes, and merges ranges that touch. Adding returns false if memory
 * runs out.
 */
bool range_set_add(struct range_tree *set, struct range range);
void range_set_clear(struct range_tree *set);

/* Removes and returns the lowest range. Returns an empty range if the set is empty. */
struct range range_set_take(struct range_tree *set);

#endif
