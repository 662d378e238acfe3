/* SPDX-License-Identifier: MIT */
/*
 * A hash table of fixed-size slots in mapped memory. The tracker never calls malloc(), so nothing
 * of its own reaches Memcheck's report.
 */
#ifndef VGCL_TRACKER_TABLE_H
#define VGCL_TRACKER_TABLE_H

#include <stddef.h>
#include <stdint.h>

/* Every slot starts with its uint64_t key. Set `slot_size` and zero the rest to initialise. */
struct table {
    size_t slot_size;
    size_t capacity;
    size_t used;
    char *slots;
};

/*
 * Makes a key by folding a value into a seed. For one seed no two values share a key. The result
 * also does not look like the pointer that it came from, which would keep a lost block reachable.
 */
uint64_t table_key(uint64_t seed, uint64_t value);

void *table_find(const struct table *table, uint64_t key);

/* Finds the slot or adds a zeroed one; NULL if memory is out. Slots move when the table changes. */
void *table_insert(struct table *table, uint64_t key);
void table_remove(struct table *table, void *slot);
void table_clear(struct table *table);

#endif
