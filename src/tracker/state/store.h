/* SPDX-License-Identifier: MIT */
/*
 * The lock over the model of the device, and the memory for its records. Unless a header says
 * otherwise, whoever uses state/ or is called by it holds this lock, and never calls the driver.
 */
#ifndef VGCL_TRACKER_STATE_STORE_H
#define VGCL_TRACKER_STATE_STORE_H

#include "tracker/base/table.h"

/* If it fails, the log says so. */
bool store_lock(void);
void store_unlock(void);

/* Fails in silence, for a caller that may have interrupted the lock's holder. */
bool store_try_lock(void);

/* For a forked child: whether another thread was changing the state. */
bool store_is_locked(void);

/* During long work: tells waiting threads that the holder is still making progress. */
void store_keep_alive(void);

/* A zeroed record, or NULL if memory is out, which the log then says. */
void *store_new(size_t size);

/* `size` is the one that store_new() was given. The record may be NULL. */
void store_free(void *record, size_t size);

/* The bytes in records that have not been freed. */
size_t store_bytes(void);

/* A table of records by key. Zero it to initialise. */
struct registry {
    struct table table;
};

void *registry_get(const struct registry *registry, uint64_t key);

/* NULL removes the key. Returns false if memory is out, which the log then says. */
bool registry_put(struct registry *registry, uint64_t key, void *record);

/* Call this first. In a forked child it lets go of all that is known, without looking at it. */
void store_reset(void);

#endif
