/* SPDX-License-Identifier: MIT */
/*
 * What keeps commands from finishing, for order.c. A *gate* is a user event that has not been set,
 * and is sure to hold back the commands that wait for it. A *doubt* is a command that may wait for
 * the host in some other way. Both are recorded in lanes, so that a command's vector clock shows
 * whether the command comes after a gate or a doubt.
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

/* Makes the gate hold back the command, which must be the latest command of its lanes. */
void gate_add_command(struct gate *gate, const struct command *command);

/* Whether the gate holds back the command, directly or through earlier commands. */
bool gate_holds(const struct gate *gate, const struct command *command);

/*
 * Releases the commands that the gate holds back. If the user event failed, they count as doubts
 * until they finish.
 */
void gate_open(struct gate *gate, bool has_failed);
void gate_free(struct gate *gate);

/*
 * One of the gates that hold back the command, or NULL. Programs mostly set user events in the
 * order of their use, so the newest gate is likely to be the last that the command waits for.
 */
struct gate *gate_before(const struct command *command, bool prefer_newest);

/*
 * Whether a gate holds back any command of the queue. `all` is the vector clock of the commands in
 * other queues that this queue waits for.
 */
bool gate_is_in_queue(const struct lane *queue, const struct clock *all);

void doubt_add(const struct command *command);
bool doubt_is_before(const struct command *command);

/* Call when more of the lane's commands have finished. Clears its doubts if all have finished. */
void doubt_settle(struct lane *lane);

/* Whether there is any gate or doubt. This needs no lock. */
bool stalls_exist(void);

void stalls_reset(void);

#endif
