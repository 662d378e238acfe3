/* SPDX-License-Identifier: MIT */
/*
 * Vector clocks, for order.c. A lane is a series of commands: either all the commands of a queue,
 * or a *chain* of dependent commands in an out-of-order queue. A command's *position* is its serial
 * number in the process. A clock gives a position in each of some lanes, and stands for each lane's
 * commands up to that position.
 */
#ifndef VGCL_TRACKER_STATE_CLOCK_H
#define VGCL_TRACKER_STATE_CLOCK_H

#include "tracker/base/list.h"
#include "tracker/log_format.h"

/*
 * A command has FINISHED once the tracker knows it is complete, and is OVER once the program knows.
 */
enum level { LEVEL_FINISHED, LEVEL_OVER, LEVELS };

struct lane {
    uint64_t id;
    unsigned references;
    struct lane *queue; /* a chain's queue, to which it has a reference; else the lane itself */
    uint64_t last;      /* the position of its latest command */
    uint64_t reached[LEVELS]; /* the commands up to this position have reached each level */

    /* For order.c. */
    struct list open[LEVELS]; /* the commands beyond `reached` that are still referred to */
    struct list stalls;
    uint64_t first_doubt; /* position of the first command that may wait for the host, or 0 */
    uint64_t last_doubt;
    uintptr_t flipped_handle; /* the queue's handle while the program holds it, or 0 */
    uint64_t exempt;          /* the position up to which order_exempt() has covered the lane */
    log_id exemption;

    /* Only in a queue's own lane. */
    log_id created;
    uint32_t number; /* among the process's queues, from 1; 0 if its creation was not seen */

    /* For clock.c. */
    uint64_t stamp;
    size_t index;
    uint64_t lookup_stamp;
    uint64_t looked_up;
};

/*
 * Returns a lane with one reference, or NULL if memory runs out. `queue` is the lane of a new
 * chain's queue, or NULL to make a queue's own lane.
 */
struct lane *lane_new(struct lane *queue);
struct lane *lane_hold(struct lane *lane);
void lane_drop(struct lane *lane);

/* Iterates over all lanes: returns the one after `lane`, or the first if `lane` is NULL. */
struct lane *lane_next(const struct lane *lane);

/* Whether the command at this position has reached the level, by its lane's or queue's record. */
static inline bool lane_has_reached(const struct lane *lane, uint64_t position, enum level level)
{
    return position <= lane->reached[level] || position <= lane->queue->reached[level];
}

/*
 * A vector clock. It is immutable, and NULL is the empty clock. A clock keeps no lane alive: once
 * nothing refers to a lane's commands, nobody can ask about them.
 */
struct clock {
    unsigned references;
    size_t count;
    size_t room;
    struct tick {
        uint64_t lane; /* the lane's id */
        uint64_t position;
    } ticks[];
};

struct clock *clock_hold(struct clock *clock);
void clock_drop(struct clock *clock);

/* NULL if the lane has been freed. */
struct lane *tick_lane(const struct tick *tick);

/* Whether the clock includes this position of the lane, by a tick for the lane or its queue. */
bool clock_covers(const struct clock *clock, const struct lane *lane, uint64_t position);

/*
 * These functions build a clock, which clock_end() returns. Only one clock is built at a time. It
 * omits commands that are over, and ticks that other ticks imply.
 */
void clock_begin(void);
void clock_add(struct lane *lane, uint64_t position);
void clock_add_all(const struct clock *clock);

/* Whether each of the queue's commands up to this position is over or in the clock being built. */
bool clock_has_prefix(const struct lane *queue, uint64_t position);

/*
 * If the clock being built has more than `most` chains, widens each chain's tick to all earlier
 * commands of the chain's queue. That overstates the order, but makes the clock small again.
 * Returns whether it did so.
 */
bool clock_round_up(size_t most);

/*
 * Finishes the clock, omitting the commands of the queue `own` up to position `prefix`. Returns a
 * new reference, or NULL for an empty clock.
 */
struct clock *clock_end(const struct lane *own, uint64_t prefix);

void clocks_reset(void);

#endif
