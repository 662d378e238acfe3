/* SPDX-License-Identifier: MIT */
/*
 * Queues, events and commands: the happens-before relation, which commands user events hold back,
 * and which commands the program knows to be complete. Commands are reference-counted.
 */
#ifndef VGCL_TRACKER_STATE_ORDER_H
#define VGCL_TRACKER_STATE_ORDER_H

#include "tracker/state/clock.h"
#include "tracker/state/ranges.h"

/* A command only ever moves down this list. */
enum progress {
    COMMAND_DRAFT,    /* the call that enqueues it has not returned */
    COMMAND_HELD,     /* it cannot start until the program sets a user event */
    COMMAND_RUNNING,  /* the driver may be at work on it */
    COMMAND_OVERDUE,  /* likewise, and the tracker has given up waiting for it */
    COMMAND_FINISHED, /* the tracker knows that it is complete, but the program does not */
    COMMAND_OVER,     /* the program knows that it is complete, or will never run */
};

/* Which earlier commands of an out-of-order queue a command is ordered with. */
enum fence {
    FENCE_NONE,
    FENCE_MARKER,  /* without a wait list, it follows all earlier commands */
    FENCE_BARRIER, /* likewise, and all later commands follow it */
};

struct command {
    enum progress progress;
    bool awaits_host; /* set by the caller if the command may wait for the host to act */
    bool is_rounded;  /* its clock overstates its predecessors; see clock_round_up() */

    /* For order.c and stalls.c. */
    bool is_barrier;
    bool is_cancelled;
    bool follows_queue; /* all earlier commands of its queue come before it */
    unsigned references;
    uint64_t position;   /* rises with each command of the process */
    uint64_t previous;   /* the position of the command before it in its queue, or 0 */
    uint64_t prefix;     /* the commands of its queue up to this position come before it */
    struct clock *after; /* the other commands that happen before it */
    struct lane *queue;
    struct lane *chain; /* NULL if `follows_queue` */
    struct lane_link {
        struct link link;
        struct command *command;
    } in_queue[LEVELS], in_chain[LEVELS];
    struct link in_gate;
    struct link in_held;
    struct list followers;
    struct range_node in_news;
    bool has_news;
};

/*
 * A listener on a command. It is told of the command's progress after the followers of all earlier
 * commands have been told of theirs.
 */
struct follower {
    struct link link;
    struct command *command;
    void (*on_progress)(struct follower *follower); /* may unfollow itself, but no other */
};

/* A follower holds a reference to its command. The follower added last is told first. */
void command_follow(struct command *command, struct follower *follower,
                    void (*on_progress)(struct follower *follower));
void command_unfollow(struct follower *follower);

/* Both accept NULL. */
struct command *command_hold(struct command *command);
void command_drop(struct command *command);

/*
 * Happens-before: whether `earlier` is over, or must finish before `later` starts. `later` may be a
 * draft.
 */
bool command_is_before(const struct command *earlier, const struct command *later);

/*
 * Whether `earlier` and all previous commands of its queue have finished, or `later` is in that
 * same queue and follows them all.
 */
bool command_queue_is_past(const struct command *earlier, const struct command *later);

/* ---- Queues. A queue that was never added counts as in-order, with `bypasses_memcheck` set. */

struct queue_facts {
    bool is_out_of_order;
    bool bypasses_memcheck; /* its device writes host memory out of Memcheck's sight, as a GPU does
                             */
    log_id created;
};

void order_add_queue(uintptr_t queue, struct queue_facts facts);
void order_remove_queue(uintptr_t queue);
struct queue_facts order_queue_facts(uintptr_t queue);

/* Whether the process has created only one queue, which still exists and is in-order. */
bool order_has_sole_queue(void);

/*
 * Set and get the queue that a command buffer (a "recording") was made for. 0 stands for no queue,
 * and setting 0 removes the entry.
 */
void order_set_queue_of_recording(uintptr_t recording, uintptr_t queue);
uintptr_t order_queue_of_recording(uintptr_t recording);

/* ---- A command begins as a draft, and then is either submitted or discarded. */

/*
 * Returns a draft with one reference, or NULL if memory runs out. `events` is the wait list, an
 * array of `count` handles that need not be aligned.
 */
struct command *order_draft(uintptr_t queue, enum fence fence, const void *events, size_t count);
void order_submit(struct command *command);

/* Marks a command that will never run as over. That implies nothing about any other command. */
void order_cancel(struct command *command);

/* ---- Events. A command that waits for an unknown event counts as awaiting the host. */

void order_add_event(uintptr_t event, struct command *command);
void order_remove_event(uintptr_t event);
bool order_has_events(void);

/* The event's command, borrowed; NULL for a user event or an unknown event. */
struct command *order_command_of(uintptr_t event);

void order_add_user_event(uintptr_t event);
void order_set_user_event(uintptr_t event, bool has_failed);

/* ---- What becomes known of a command. Each also applies to the commands that happen before it. */

/* The command has reached the level. It may be a draft, if its call was blocking. */
void order_reach(struct command *command, enum level level);

/* The program knows that the command has started. */
void order_learn_start(struct command *command);

/* The program knows that the command and all earlier ones of its queue are over. */
void order_learn_queue_up_to(struct command *command);
void order_learn_everything(void);

/*
 * Commands have been left out of the model. All earlier commands count as over, and from now on so
 * does any unknown event.
 */
void order_skip_commands(void);

/* The tracker's wait for the running command timed out, so it counts as awaiting the host. */
void order_give_up(struct command *command);

/*
 * ---- Exemptions. A lack of order between an exempt command and a later command is not a new
 * fault. The exemption is the counter of the finding that already explains it, or 0 if there may be
 * an order that the tracker cannot see.
 */

/* Exempts the command, and all commands that happen before it. */
void order_exempt(const struct command *command, log_id exemption);

/*
 * Exempts every command that might be covered by the one missing wait that would put `earlier`
 * before `later`. If `later` is NULL, the wait is missing at the present moment.
 */
void order_exempt_wait(const struct command *earlier, const struct command *later,
                       log_id exemption);

bool command_is_exempt(const struct command *command, log_id *exemption);

/* Whether the command may wait for something that the tracker cannot see. */
bool command_has_unseen_waits(const struct command *command);

/* ---- Whether it is safe to wait. */

/* Whether some command, in any queue, may be waiting for the host. This needs no lock. */
bool order_may_stall(void);

/*
 * Whether this command may be waiting for the host: itself, through a command that happens before
 * it, or through another command of its queue.
 */
bool command_may_stall(const struct command *command);

/*
 * Stores the handles of the queues that must be flushed for the command to run, and returns their
 * number. Omits queues with held commands, as some drivers would wait for those in the flush.
 */
size_t command_queues_to_flush(const struct command *command, uintptr_t *queues, size_t room);

/* Call before first use, and after a fork: it abandons the inherited state without reading it. */
void order_reset(void);

#endif
