/* SPDX-License-Identifier: MIT */
/*
 * The store: the lock over the tracker's model of the device, and the allocator for the model's
 * records. Unless a header says otherwise, code that calls state/, or is called by it, holds this
 * lock and must not call the driver.
 */
#ifndef VGCL_TRACKER_STATE_STORE_H
#define VGCL_TRACKER_STATE_STORE_H

#include "tracker/base/table.h"

/* Returns false, and sets TRACK_INTERRUPTED in the log, if quick_lock() fails. */
bool store_lock(void);
void store_unlock(void);

/* Like store_lock(), but logs no failure. For a caller that may have interrupted the holder. */
bool store_lock_unlogged(void);

/* For a forked child: whether another thread was changing the state. */
bool store_is_locked(void);

/* During long work: tells waiting threads that the holder is still making progress. */
void store_keep_alive(void);

/* Returns a zeroed record. If memory runs out, returns NULL and sets TRACK_OVERFLOWED. */
void *store_new(size_t size);

/* `size` must be the size that store_new() was given. The record may be NULL. */
void store_free(void *record, size_t size);

/* The bytes in records that have not been freed. */
size_t store_bytes(void);

/* A table of records by key. Zero it to initialise. */
struct registry {
    struct table table;
};

void *registry_get(const struct registry *registry, uint64_t key);

/* A NULL record removes the key. If memory runs out, returns false and sets TRACK_OVERFLOWED. */
bool registry_put(struct registry *registry, uint64_t key, void *record);

/* Call before first use, and after a fork: it abandons the inherited state without reading it. */
void store_reset(void);

#endif
