/* SPDX-License-Identifier: MIT */
/*
 * Vector clocks, for order.c. A lane is a series of commands: all those of a queue, or a chain of
 * dependent ones in an out-of-order queue. A clock gives a position in each of some lanes, and
 * stands for the commands up to there.
 */
#ifndef VGCL_TRACKER_STATE_CLOCK_H
#define VGCL_TRACKER_STATE_CLOCK_H

#include "tracker/base/list.h"
#include "tracker/log_format.h"

/* A command has FINISHED once the tracker knows that, and is OVER once the program does. */
enum level { LEVEL_FINISHED, LEVEL_OVER, LEVELS };

struct lane {
    uint64_t id;
    unsigned references;
    struct lane *queue; /* of a chain, which has a reference to it; or the lane itself */
    uint64_t last;      /* the position of its latest command */
    uint64_t reached[LEVELS];

    /* For order.c. */
    struct list open[LEVELS]; /* the commands beyond `reached` that are still referred to */
    struct list stalls;
    uint64_t first_doubt; /* 0, or where the commands start that may wait for the host */
    uint64_t last_doubt;
    uintptr_t flipped_handle; /* of a queue that the program holds, or 0 */
    uint64_t exempt;          /* the position up to which order_exempt() has covered the lane */
    log_id exemption;

    /* Of a queue's own lane. */
    log_id created;
    uint32_t number; /* among the process's queues, from 1; 0 if its creation was not seen */

    /* For clock.c. */
    uint64_t stamp;
    size_t index;
    uint64_t lookup_stamp;
    uint64_t looked_up;
};

/* `queue` is NULL for a queue's own lane. The caller has a reference; NULL if memory is out. */
struct lane *lane_new(struct lane *queue);
struct lane *lane_hold(struct lane *lane);
void lane_drop(struct lane *lane);

/* Visits every lane: the next after this one, or the first for NULL. */
struct lane *lane_next(const struct lane *lane);

/* Whether the command at this position has reached the level, by its chain or by its queue. */
static inline bool lane_has_reached(const struct lane *lane, uint64_t position, enum level level)
{
    return position <= lane->reached[level] || position <= lane->queue->reached[level];
}

/*
 * It never changes, and NULL is the empty one. A clock keeps no lane alive: once nothing refers to
 * a lane's commands, nobody can ask about them.
 */
struct clock {
    unsigned references;
    size_t count;
    size_t room;
    struct tick {
        uint64_t lane; /* its id */
        uint64_t position;
    } ticks[];
};

struct clock *clock_hold(struct clock *clock);
void clock_drop(struct clock *clock);

/* NULL if the lane has gone. */
struct lane *tick_lane(const struct tick *tick);

/* Whether the clock has the lane at this position or later, directly or by the lane's queue. */
bool clock_covers(const struct clock *clock, const struct lane *lane, uint64_t position);

/* Builds a clock, of which there is one at a time. It leaves out what is over or implied. */
void clock_begin(void);
void clock_add(struct lane *lane, uint64_t position);
void clock_add_all(const struct clock *clock);

/* Whether the clock that is being built has all of a queue's commands up to this position. */
bool clock_has_prefix(const struct lane *queue, uint64_t position);

/*
 * If the clock that is being built has more than `most` chains, adds for each chain all earlier
 * commands of its queue, which makes the clock small again. Returns whether it did.
 */
bool clock_round_up(size_t most);

/* Also leaves out `own` and its commands up to `prefix`. The caller has a reference. */
struct clock *clock_end(const struct lane *own, uint64_t prefix);

void clocks_reset(void);

#endif
