/* SPDX-License-Identifier: MIT */
/*
 * Counts the program's own references to each OpenCL object, and keeps the log's counters of them.
 * These functions lock for themselves, and need no store lock. `stack` is the stack of the OpenCL
 * call. Unknown handles are ignored, so any value may be passed, except that objects_retain()
 * starts to track them.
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
 * Some programs do little but create and release buffers, from many threads. So a plain buffer may
 * be *deferred*: it stays out of memory.h's model, and so avoids the store's lock, until something
 * else refers to it.
 */
enum { DEFERRED = 1, DEFERRED_READ_ONLY = 2, DEFERRED_WRITE_ONLY = 4, DEFERRED_WRITTEN = 8 };

struct deferred_buffer {
    uint64_t bytes;
    log_id created;
    uint32_t references;
    unsigned traits;
};

/* Like objects_create(), for a deferred buffer. `traits` has the DEFERRED bits. */
void objects_create_deferred(struct handle handle, uint64_t bytes, log_id stack, unsigned traits);

/* If the buffer is alive and deferred, ends the deferral, fills in `buffer` and returns true. */
bool objects_take_deferred(uintptr_t handle, struct deferred_buffer *buffer);

struct release {
    bool must_confirm; /* call objects_confirm_release() if the driver's call succeeds */
    bool is_deferred;
};

/*
 * Call this before the driver sees the release, as the driver may at once reuse the handle for
 * another thread. If the driver's call then fails, call objects_undo_release().
 */
struct release objects_release(struct handle handle, log_id stack);
void objects_confirm_release(struct handle handle);
void objects_undo_release(struct handle handle, log_id stack);

/* Takes back a creation by a call that has failed. */
void objects_undo_create(struct handle handle);

struct object_facts {
    uint32_t serial; /* differs between objects with one handle; 0 if the creation was not seen */
    log_id created;
    bool alive;
    uint64_t bytes;
};

struct object_facts objects_describe(struct handle handle);

/* Charges the object's bytes to this holding in the ledger, until the object's last release. */
void objects_charge(struct handle handle, log_id holding);

/* Notes that the object lies in its parent's memory, and so keeps the parent's charge alive. */
void objects_share_memory(struct handle handle, struct handle parent);

/* Like objects_describe(), for a memory object that a command uses. Also calls ledger_use(). */
struct object_facts objects_use_memory(uintptr_t handle);

/*
 * Notes that a query about `holder` returned `handle`. The program may then use `handle`, without a
 * reference, for as long as it may use `holder`.
 */
void objects_borrow(struct handle handle, struct handle holder);

/* While a callback runs, the handle that it was given may be used without a reference. */
void objects_enter_callback(struct handle handle);
void objects_leave_callback(struct handle handle);

/*
 * At exit: sets each TRACK_LIVE counter's `first_call` to the call that created its oldest live
 * object.
 */
void objects_note_first_leaks(void);

/* Call before first use, and after a fork: it abandons the inherited state without reading it. */
void objects_reset(void);

#endif
