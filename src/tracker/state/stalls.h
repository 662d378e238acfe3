/* SPDX-License-Identifier: MIT */
/*
 * What keeps commands from finishing, for order.c. A gate is a user event that has not been set,
 * and is sure to hold back what waits for it. A doubt is a command that may wait for the host in
 * some other way. Both are noted in lanes, so that any clock tells whether it is behind one.
 */
#ifndef VGCL_TRACKER_STATE_STALLS_H
#define VGCL_TRACKER_STATE_STALLS_H

#include "tracker/state/order.h"

struct gate {
    struct list stalls;
    struct list waiters; /* some of the commands that it holds back, by `in_gate` */
};

/* NULL if memory is out. */
struct gate *gate_new(void);

/* The gate holds back the command, which is the latest of its lanes. */
void gate_add_command(struct gate *gate, const struct command *command);

/* Whether it holds back the command, directly or through earlier ones. */
bool gate_holds(const struct gate *gate, const struct command *command);

/* It then holds nothing back. What a failed one held back counts as a doubt until it ends. */
void gate_open(struct gate *gate, bool has_failed);
void gate_free(struct gate *gate);

/*
 * One of the gates that hold back the command, or NULL. Programs mostly set gates in the order of
 * their use, so the newest is likely to be the last that the command needs.
 */
struct gate *gate_before(const struct command *command, bool prefer_newest);

/* Whether a gate holds back any command in this queue, which waits for `all` of other queues. */
bool gate_is_in_queue(const struct lane *queue, const struct clock *all);

void doubt_add(const struct command *command);
bool doubt_is_before(const struct command *command);

/* For a lane whose commands have finished up to a new position. */
void doubt_settle(struct lane *lane);

/* Whether there is any gate or doubt. This needs no lock. */
bool stalls_exist(void);

void stalls_reset(void);

#endif
