/* SPDX-License-Identifier: MIT */
/*
 * The entries of the tracker's log that account for device memory. A pool is a device's memory, and
 * a holding is one call stack's part of a pool.
 *
 * The log records what each holding had at two moments: the pool's peak, and a shortage of memory.
 * Copying every holding at each new peak would cost time in proportion to the number of call
 * stacks. So a pool only starts a new epoch, and a holding saves its own amount before its first
 * change in that epoch. A holding that has not changed since still has its amount of the peak.
 */
#ifndef VGCL_TRACKER_LEDGER_FORMAT_H
#define VGCL_TRACKER_LEDGER_FORMAT_H

#include "tracker/log_format.h"

#define TRACK_PERIODS 64

enum { TRACK_AT_PEAK, TRACK_AT_SHORTAGE, TRACK_MOMENTS };

/* The memory of one device, or of the devices of one context. A limit is 0 if it is not known. */
struct track_pool {
    log_id name; /* of the first device */
    uint32_t devices;
    uint64_t capacity;
    uint64_t largest; /* the limit on the size of one allocation */
    uint64_t bytes;
    uint64_t began;        /* the time of the first allocation, in milliseconds */
    uint32_t milliseconds; /* from `began` to the latest change */

    struct track_moment {
        uint64_t epoch;
        uint64_t bytes;
    } moments[TRACK_MOMENTS];

    /* A call that asked for more than the pool could give. `stack` is 0 if there was none. */
    struct track_shortage {
        uint64_t requested;
        log_id stack;
        int32_t status;
        uint32_t is_refused; /* false if the call succeeded, or has not returned */
    } shortage, pending;     /* `pending` is a call in progress, in which a driver may allocate */
};

struct track_amount {
    uint64_t bytes;
    uint64_t count;
};

/* What one call stack has allocated in one pool. */
struct track_holding {
    log_id pool;
    log_id stack;
    uint64_t hides_uses; /* some uses go unseen, so the next two amounts are unreliable */

    struct track_amount unused;          /* allocations, alive or freed, that no command has used */
    struct track_amount used_after_peak; /* allocations alive at the peak and used after it */
    struct track_amount alive;
    uint64_t most_bytes;

    struct {
        uint64_t epoch;
        struct track_amount alive;
    } moments[TRACK_MOMENTS];

    /*
     * The timeline: byte-milliseconds held in each period of 2^shift milliseconds. It is complete
     * up to `until`, which counts from the pool's `began`.
     */
    uint32_t until;
    uint32_t shift;
    float periods[TRACK_PERIODS];
};

/*
 * Saves the holding's amount for each moment at which the pool has started a new epoch. The tracker
 * calls this before each change to the holding.
 */
static inline void track_catch_up(struct track_holding *holding, const struct track_pool *pool)
{
    for (unsigned i = 0; i < TRACK_MOMENTS; i++) {
        if (holding->moments[i].epoch == pool->moments[i].epoch)
            continue;
        holding->moments[i].epoch = pool->moments[i].epoch;
        holding->moments[i].alive = holding->alive;
        if (i == TRACK_AT_PEAK)
            holding->used_after_peak = (struct track_amount){0, 0};
    }
}

/* Extends the timeline from `until` to `now`, doubling the periods' length until `now` fits. */
static inline void track_extend_timeline(struct track_holding *holding, uint32_t now)
{
    for (; now >> holding->shift >= TRACK_PERIODS; holding->shift++)
        for (size_t i = 0; i < TRACK_PERIODS; i++)
            holding->periods[i] =
                2 * i < TRACK_PERIODS ? holding->periods[2 * i] + holding->periods[2 * i + 1] : 0;
    while (holding->until < now) {
        uint32_t period = holding->until >> holding->shift;
        uint32_t end = period == now >> holding->shift ? now : (period + 1) << holding->shift;
        holding->periods[period] += (float)holding->alive.bytes * (float)(end - holding->until);
        holding->until = end;
    }
}

#endif
