/* SPDX-License-Identifier: MIT */
#include "tracker/state/store.h"

#include "tracker/base/lock.h"
#include "tracker/base/memory.h"
#include "tracker/log/log.h"

#include <string.h>
#include <sys/mman.h>

#define GRAIN 32
#define FINE_GRAINS 32
#define MOST_GRAINS 512 /* a larger record gets its own pages */
#define BATCH (256U << 10)

struct slot {
    uint64_t key;
    void *record;
};

static struct quick_lock lock;
static void *first_idle[MOST_GRAINS + 1];
static char *spare;
static size_t spare_size;
static size_t bytes;

bool store_lock_unlogged(void)
{
    return quick_lock(&lock);
}

bool store_lock(void)
{
    return lock_or_flag(&lock);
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

/* A small record's size is rounded up to whole grains, and a larger one's to a power of two. */
static size_t grains_for(size_t size)
{
    size_t grains = size ? (size + GRAIN - 1) / GRAIN : 1;

    return grains <= FINE_GRAINS ? grains : (size_t)1 << (64 - __builtin_clzll(grains - 1));
}

static void *carve(size_t size)
{
    if (size > spare_size) {
        char *batch = memory_map(BATCH);
        if (!batch)
            return NULL;
        spare = batch;
        spare_size = BATCH;
    }
    spare_size -= size;
    spare += size;
    return spare - size;
}

static void *take(size_t size)
{
    size_t grains = grains_for(size);

    if (grains > MOST_GRAINS)
        return memory_map(size);
    void *record = first_idle[grains];
    if (!record)
        return carve(grains * GRAIN);
    first_idle[grains] = *(void **)record;
    return memset(record, 0, size);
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
    size_t grains = grains_for(size);

    if (!record)
        return;
    bytes -= size;
    if (grains > MOST_GRAINS) {
        munmap(record, size);
        return;
    }
    *(void **)record = first_idle[grains];
    first_idle[grains] = record;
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
    bytes = spare_size = 0;
}
