/* SPDX-License-Identifier: MIT */
#include "tracker/guard/store.h"

#include "tracker/base/lock.h"
#include "tracker/base/memory.h"
#include "tracker/log/log.h"

static struct quick_lock lock;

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

void *pool_take(struct pool *pool)
{
    void *record = pool->first_idle;

    if (record) {
        pool->first_idle = *(void **)record;
    } else {
        main_lock();
        record = memory_keep(pool->size);
        main_unlock();
    }
    pool->taken += record != NULL;
    return record;
}

void pool_give_back(struct pool *pool, void *record)
{
    *(void **)record = pool->first_idle;
    pool->first_idle = record;
    pool->taken--;
}

void store_reset(void)
{
    lock = (struct quick_lock){0};
}
