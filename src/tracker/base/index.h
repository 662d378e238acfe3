/* SPDX-License-Identifier: MIT */
/* A map from keys to non-zero numbers that only grows, so that it can be read with no lock. */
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

/* Zero it to initialise, or to forget what it holds. */
struct index {
    struct index_slots *current;
};

/* 0 if the key is absent. Without the main lock, it may also be while the index grows. */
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

/* Adds or replaces. Returns false if memory is out. Callers hold a lock, mostly the main one. */
bool index_set(struct index *index, uint64_t key, uintptr_t value);

#endif
