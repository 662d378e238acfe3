/* SPDX-License-Identifier: MIT */
#include "tracker/base/index.h"

#include "tracker/base/memory.h"

#include <sys/mman.h>

#define SMALLEST 512

static size_t size_for(size_t capacity)
{
    return sizeof(struct index_slots) + capacity * sizeof(struct index_slot);
}

static void put(struct index_slots *all, uint64_t key, uintptr_t value)
{
    size_t i = (size_t)key & all->mask;

    while (all->slots[i].key && all->slots[i].key != key)
        i = (i + 1) & all->mask;
    all->used += !all->slots[i].key;
    __atomic_store_n(&all->slots[i].value, value, __ATOMIC_RELEASE);
    __atomic_store_n(&all->slots[i].key, key, __ATOMIC_RELEASE);
}

static bool grow(struct index *index)
{
    struct index_slots *old = index->current;
    size_t capacity = old ? 2 * (old->mask + 1) : SMALLEST;
    struct index_slots *grown = memory_map(size_for(capacity));

    if (!grown)
        return false;
    grown->mask = capacity - 1;
    for (size_t i = 0; old && i <= old->mask; i++)
        if (old->slots[i].key)
            put(grown, old->slots[i].key, old->slots[i].value);
    __atomic_store_n(&index->current, grown, __ATOMIC_RELEASE);
    /* A reader may still be in the old slots, so they are zeroed instead of being unmapped. */
    if (old)
        madvise(old, size_for(capacity / 2), MADV_DONTNEED);
    return true;
}

bool index_set(struct index *index, uint64_t key, uintptr_t value)
{
    const struct index_slots *all = index->current;

    if ((!all || 2 * all->used > all->mask) && !grow(index))
        return false;
    put(index->current, key, value);
    return true;
}
