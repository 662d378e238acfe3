/* SPDX-License-Identifier: MIT */
/*
 * The program's own references to each object, and the counters that follow from them. These have
 * their own locks. `stack` is that of the OpenCL call. Handles that are not known are ignored, so
 * any value may be passed.
 */
#ifndef VGCL_TRACKER_STATE_OBJECTS_H
#define VGCL_TRACKER_STATE_OBJECTS_H

#include "tracker/log/log.h"

struct handle {
    enum object_type type;
    uintptr_t value;
};

void objects_create(struct handle handle, uint64_t bytes, log_id stack);
void objects_use(struct handle handle, log_id stack);
void objects_use_as_argument(struct handle handle, log_id stack, log_id kernel, uint32_t index);
void objects_retain(struct handle handle, log_id stack);

/*
 * Some programs do little but make and release buffers, from many threads. So a plain buffer may
 * stay out of memory.h's model, and away from the store's lock, until something else refers to it.
 */
enum { DEFERRED = 1, DEFERRED_READ_ONLY = 2, DEFERRED_WRITE_ONLY = 4, DEFERRED_WRITTEN = 8 };

struct deferred_buffer {
    uint64_t bytes;
    log_id created;
    uint32_t references;
    unsigned traits;
};

/* As objects_create(), with those bits. */
void objects_create_deferred(struct handle handle, uint64_t bytes, log_id stack, unsigned traits);

/* Returns whether the buffer is alive and was deferred, which it then is no longer. */
bool objects_take_deferred(uintptr_t handle, struct deferred_buffer *buffer);

struct release {
    bool must_confirm; /* if the call succeeds */
    bool is_deferred;
};

/*
 * A release counts before the driver sees it, as another thread may be given the same value at
 * once. If the call then fails, undo it.
 */
struct release objects_release(struct handle handle, log_id stack);
void objects_confirm_release(struct handle handle);
void objects_undo_release(struct handle handle, log_id stack);

/* Takes back a creation by a call that has failed. */
void objects_undo_create(struct handle handle);

struct object_facts {
    uint32_t serial; /* tells it from others with its handle; 0 if its creation was not seen */
    log_id created;
    bool alive;
    uint64_t bytes;
};

struct object_facts objects_describe(struct handle handle);

/* The object's bytes count towards this holding of the ledger's, until its last release. */
void objects_charge(struct handle handle, log_id holding);

/* The object lies in the parent's bytes, and keeps those counted. */
void objects_share_memory(struct handle handle, struct handle parent);

/* As objects_describe(), for a memory object that a command uses. It tells the ledger so. */
struct object_facts objects_use_memory(uintptr_t handle);

/* A query about `holder` returned the handle, which may be used for as long as the holder may. */
void objects_borrow(struct handle handle, struct handle holder);

/* While a callback runs, the handle that it was given may be used without a reference. */
void objects_enter_callback(struct handle handle);
void objects_leave_callback(struct handle handle);

/* At exit: gives each counter of live objects the first call that made one of them. */
void objects_date_leaks(void);

/* Call this first. In a forked child it lets go of all that is known, without looking at it. */
void objects_reset(void);

#endif
