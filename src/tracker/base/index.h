/* SPDX-License-Identifier: MIT */
/* A hash map from keys to non-zero numbers. It only grows, so it can be read with no lock. */
#ifndef VGCL_TRACKER_BASE_INDEX_H
#define VGCL_TRACKER_BASE_INDEX_H

#include "tracker/base/key.h"

struct index_slots {
    size_t mask;
    size_t used;
    struct index_slot {
        uint64_t key;
        uintptr_t value;
    } slots[];
};

/* Zero it to initialise, or to abandon its contents. */
struct index {
    struct index_slots *current;
};

/*
 * Returns 0 if the key is absent. A reader without the writers' lock may also get 0 while the index
 * grows.
 */
static inline uintptr_t index_find(const struct index *index, uint64_t key)
{
    const struct index_slots *all = __atomic_load_n(&index->current, __ATOMIC_ACQUIRE);

    for (size_t i = (size_t)key; all; i++) {
        const struct index_slot *slot = &all->slots[i & all->mask];
        uint64_t found = __atomic_load_n(&slot->key, __ATOMIC_ACQUIRE);
        if (found == key)
            return __atomic_load_n(&slot->value, __ATOMIC_ACQUIRE);
        if (!found)
            break;
    }
    return 0;
}

/*
 * Adds or replaces a value. Returns false if memory runs out. Callers hold a lock, usually the main
 * lock.
 */
bool index_set(struct index *index, uint64_t key, uintptr_t value);

#endif
