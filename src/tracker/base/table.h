/* SPDX-License-Identifier: MIT */
/* A hash table of fixed-size slots, which grows and shrinks. The caller does the locking. */
#ifndef VGCL_TRACKER_BASE_TABLE_H
#define VGCL_TRACKER_BASE_TABLE_H

#include "tracker/base/key.h"

#include <stdbool.h>

/* Every slot starts with its uint64_t key. Set `slot_size` and zero the rest to initialise. */
struct table {
    size_t slot_size;
    size_t capacity;
    size_t used;
    char *slots;
};

void *table_find(const struct table *table, uint64_t key);

/*
 * Finds the key's slot, or adds a zeroed one. Returns NULL if memory runs out. Slots may move
 * whenever the table changes.
 */
void *table_insert(struct table *table, uint64_t key);
void table_remove(struct table *table, void *slot);

/*
 * Iterates in no particular order: returns the used slot after `slot`, or the first if `slot` is
 * NULL. Returns NULL at the end.
 */
void *table_next(const struct table *table, const void *slot);

void table_remove_if(struct table *table, bool (*unwanted)(const void *slot, uint64_t argument),
                     uint64_t argument);
void table_clear(struct table *table);

#endif
