/* SPDX-License-Identifier: MIT */
#include "tracker/state/store.h"

#include "tracker/base/lock.h"
#include "tracker/base/memory.h"
#include "tracker/log/log.h"

#include <string.h>
#include <sys/mman.h>

/* Records are rounded up to a power of two between these. Larger ones get their own pages. */
#define SMALLEST_BITS 5
#define LARGEST_BITS 14

struct slot {
    uint64_t key;
    void *record;
};

static struct quick_lock lock;
static void *first_idle[LARGEST_BITS + 1];
static size_t bytes;

bool store_try_lock(void)
{
    return quick_lock(&lock);
}

bool store_lock(void)
{
    if (quick_lock(&lock))
        return true;
    log_flag(TRACK_INTERRUPTED);
    return false;
}

void store_unlock(void)
{
    quick_unlock(&lock);
}

bool store_is_locked(void)
{
    return lock.holder != NULL;
}

void store_keep_alive(void)
{
    quick_lock_keep_alive(&lock);
}

static unsigned bits_for(size_t size)
{
    return size <= 1U << SMALLEST_BITS ? SMALLEST_BITS : 64 - (unsigned)__builtin_clzll(size - 1);
}

static void *take(size_t size)
{
    unsigned bits = bits_for(size);

    if (bits > LARGEST_BITS)
        return memory_map(size);
    void *record = first_idle[bits];
    if (record) {
        first_idle[bits] = *(void **)record;
        return memset(record, 0, size);
    }
    main_lock();
    record = memory_keep((size_t)1 << bits);
    main_unlock();
    return record;
}

void *store_new(size_t size)
{
    void *record = take(size);

    if (record)
        bytes += size;
    else
        log_flag(TRACK_OVERFLOWED);
    return record;
}

void store_free(void *record, size_t size)
{
    unsigned bits = bits_for(size);

    if (!record)
        return;
    bytes -= size;
    if (bits > LARGEST_BITS) {
        munmap(record, size);
        return;
    }
    *(void **)record = first_idle[bits];
    first_idle[bits] = record;
}

size_t store_bytes(void)
{
    return bytes;
}

void *registry_get(const struct registry *registry, uint64_t key)
{
    const struct slot *slot = table_find(&registry->table, key);

    return slot ? slot->record : NULL;
}

bool registry_put(struct registry *registry, uint64_t key, void *record)
{
    registry->table.slot_size = sizeof(struct slot);
    struct slot *slot =
        (record ? table_insert(&registry->table, key) : table_find(&registry->table, key));

    if (slot && record)
        slot->record = record;
    else if (slot)
        table_remove(&registry->table, slot);
    else if (record)
        log_flag(TRACK_OVERFLOWED);
    return slot || !record;
}

void store_reset(void)
{
    lock = (struct quick_lock){0};
    memset(first_idle, 0, sizeof first_idle);
    bytes = 0;
}
