/* SPDX-License-Identifier: MIT */
/*
 * The device memory that the program holds, by pool and by call stack: the log's TRACK_POOL and
 * TRACK_HOLDING entries. Each change costs the same however many stacks allocate. The ledger has
 * its own lock, and takes no other lock while holding it.
 */
#ifndef VGCL_TRACKER_STATE_LEDGER_H
#define VGCL_TRACKER_STATE_LEDGER_H

#include "tracker/ledger_format.h"
#include "tracker/log/log.h"

/*
 * The ledger's record of one allocation, which the allocation's sub-buffers and images share. Every
 * function accepts a NULL charge.
 */
struct charge;

/* Finds or adds the holding; 0 if the pool is 0. */
log_id ledger_holding(log_id pool, log_id stack, enum object_type type);

/* Returns a charge with one reference, or NULL if the holding is 0 or memory runs out. */
struct charge *ledger_charge(log_id holding, uint64_t bytes);

/*
 * Add and drop a reference. The bytes count until the last reference is dropped. ledger_hold()
 * returns the charge, or NULL if it cannot take the lock.
 */
struct charge *ledger_hold(struct charge *charge);
void ledger_drop(struct charge *charge);

/* The device memory needed by the command that this thread is enqueueing. */
extern INTERNAL PER_THREAD struct demand {
    log_id pool; /* 0 if the command uses no device memory */
    log_id stack;
    uint64_t bytes;   /* of the allocations that no earlier command has used */
    bool is_recorded; /* the command goes into a command buffer, to run at any later time */
} ledger_demand;

/* Notes that the command in `ledger_demand` uses the allocation. */
void ledger_use(struct charge *charge);

/*
 * Offers a shortage for the pool to keep. The pool keeps the latest that the driver refused or,
 * until there is a refusal, the shortage with the most bytes allocated.
 */
void ledger_note_shortage(log_id pool, struct track_shortage shortage);

/* Notes that a call in progress may allocate `bytes` more. A `stack` of 0 clears the note. */
void ledger_note_pending(log_id pool, log_id stack, uint64_t bytes);

/* Call before first use, and after a fork: it abandons the inherited state without reading it. */
void ledger_reset(void);

#endif
