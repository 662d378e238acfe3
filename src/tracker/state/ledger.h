/* SPDX-License-Identifier: MIT */
/*
 * The device memory that the program holds, by pool and by call stack: the log's TRACK_POOL and
 * TRACK_HOLDING entries. Each change costs the same however many stacks allocate. The ledger has
 * its own lock, and takes no other while it holds that one.
 */
#ifndef VGCL_TRACKER_STATE_LEDGER_H
#define VGCL_TRACKER_STATE_LEDGER_H

#include "tracker/ledger_format.h"
#include "tracker/log/log.h"

/* One allocation, which its sub-buffers and images share. Every function accepts NULL for it. */
struct charge;

/* Finds or adds the holding; 0 if the pool is 0. */
log_id ledger_holding(log_id pool, log_id stack, enum object_type type);

/* Returns a charge with one holder, or NULL if the holding is 0 or memory is out. */
struct charge *ledger_charge(log_id holding, uint64_t bytes);

/* The bytes count until the last holder drops the charge. The first returns its argument. */
struct charge *ledger_hold(struct charge *charge);
void ledger_drop(struct charge *charge);

/* What the command that this thread is enqueueing needs of a device. */
extern INTERNAL PER_THREAD struct demand {
    log_id pool; /* 0 if the command has no memory */
    log_id stack;
    uint64_t bytes;   /* of the allocations that no earlier command has used */
    bool is_recorded; /* in a command buffer, which may run at any later time */
} ledger_demand;

/* That command uses the allocation. */
void ledger_use(struct charge *charge);

/* Keeps the pool's latest refusal or, until there is one, the shortage with most alive. */
void ledger_note_shortage(log_id pool, struct track_shortage shortage);

/* Says that a call is in progress which may need this much more, or with a stack of 0 that none is.
 */
void ledger_note_pending(log_id pool, log_id stack, uint64_t bytes);

/* Call this first. In a forked child it lets go of all that is known, without looking at it. */
void ledger_reset(void);

#endif
