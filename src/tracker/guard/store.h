/* SPDX-License-Identifier: MIT */
/* The lock over all that the guard knows, and the memory for its records. */
#ifndef VGCL_TRACKER_GUARD_STORE_H
#define VGCL_TRACKER_GUARD_STORE_H

#include "tracker/base/base.h"

/* If it fails, the log says so. Nobody calls the driver while holding it. */
bool store_lock(void);
void store_unlock(void);

/* Records of one size. Set that and zero the rest to initialise. */
struct pool {
    size_t size;
    size_t taken;
    void *first_idle;
};

/* The caller of these two holds the lock. A record is not zeroed, and is NULL if memory is out. */
void *pool_take(struct pool *pool);
void pool_give_back(struct pool *pool, void *record);

void store_reset(void);

#endif
