/* SPDX-License-Identifier: MIT */
/*
 * Queues, events and commands: what happens before what, what is held back, and what the program
 * knows to be complete. A command's record lasts only while something refers to it.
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
    COMMAND_FINISHED, /* as far as the tracker knows, but not the program */
    COMMAND_OVER,     /* the program knows that it is complete, or will never run */
};

/* Which earlier commands of an out-of-order queue a command is ordered with. */
enum fence {
    FENCE_NONE,
    FENCE_MARKER,  /* without a wait list, it follows them all */
    FENCE_BARRIER, /* likewise, and all later commands follow it */
};

struct command {
    enum progress progress;
    bool awaits_host; /* its maker sets this if it may run for as long as the host lets it */
    bool is_rounded;  /* it counts as following more commands than it does, to bound its clock */

    /* For order.c and stalls.c. */
    bool is_barrier;
    bool is_cancelled;
    bool follows_queue; /* all earlier commands of its queue come before it */
    unsigned references;
    uint64_t position;   /* rises with each command of the process */
    uint64_t previous;   /* the position of the command before it in its queue, or 0 */
    uint64_t prefix;     /* the commands of its queue up to this position come before it */
    struct clock *after; /* what else does */
    struct lane *queue;
    struct lane *chain; /* unless it follows its queue */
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

/* Hears of each step of a command's progress, after those of all earlier commands. */
struct follower {
    struct link link;
    struct command *command;
    void (*on_progress)(struct follower *follower); /* it may end its own following only */
};

/* A follower has a reference to its command. The later of two followers hears first. */
void command_follow(struct command *command, struct follower *follower,
                    void (*on_progress)(struct follower *follower));
void command_unfollow(struct follower *follower);

/* Both accept NULL. */
struct command *command_hold(struct command *command);
void command_drop(struct command *command);

/* Whether `earlier` is over, or must finish before `later` starts. `later` may be a draft. */
bool command_is_before(const struct command *earlier, const struct command *later);

/* Whether `earlier` and all before it in its queue have finished, or precede `later` in there. */
bool command_queue_is_past(const struct command *earlier, const struct command *later);

/* ---- Queues. One that was never added counts as in order, with a device that is hidden. */

struct queue_facts {
    bool is_out_of_order;
    bool is_hidden; /* its device writes host memory out of Memcheck's sight, as a GPU does */
    log_id created;
};

void order_add_queue(uintptr_t queue, struct queue_facts facts);
void order_remove_queue(uintptr_t queue);
struct queue_facts order_queue_facts(uintptr_t queue);

/* Whether the process has only ever had one queue, which it still has, and which is in order. */
bool order_has_sole_queue(void);

/* The queue that a command buffer was made for; 0 for none, which also forgets it. */
void order_set_queue_of_recording(uintptr_t recording, uintptr_t queue);
uintptr_t order_queue_of_recording(uintptr_t recording);

/* ---- A command begins as a draft, and then is either submitted or discarded. */

/*
 * The caller has a reference, unless memory is out and the result is NULL. `events` are the
 * handles that it waits for, which need not be aligned.
 */
struct command *order_draft(uintptr_t queue, enum fence fence, const void *events, size_t count);
void order_submit(struct command *command);

/* For a command that will never run. It is over, which says nothing of any other. */
void order_cancel(struct command *command);

/* ---- Events. One that was never added may depend on the host. */

void order_add_event(uintptr_t event, struct command *command);
void order_remove_event(uintptr_t event);
bool order_has_events(void);

/* Borrowed; NULL for a user event or an unknown one. */
struct command *order_command_of(uintptr_t event);

void order_add_user_event(uintptr_t event);
void order_set_user_event(uintptr_t event, bool has_failed);

/* ---- What becomes known. Each also covers all that came before. */

/* The command, which may be a draft that has blocked, has reached the level. */
void order_reach(struct command *command, enum level level);

/* The program knows that the command has started. */
void order_learn_start(struct command *command);

/* The program knows that the command and all earlier ones of its queue are over. */
void order_learn_queue_up_to(struct command *command);
void order_learn_everything(void);

/* Commands have been left out. All before them count as over, and so does any unknown event. */
void order_skip_commands(void);

/* The tracker has waited for the running command in vain, so it counts as awaiting the host. */
void order_give_up(struct command *command);

/*
 * ---- Exemptions. If nothing is known to order an exempt command with a later one, that is no
 * news. The exemption is the counter of a finding, or 0 for an order that the tracker cannot see.
 */

/* Exempts the command and all that come before it. */
void order_exempt(const struct command *command, log_id exemption);

/*
 * Exempts all that one wait could cover, if it put `earlier` before `later`. NULL for `later`
 * stands for the present.
 */
void order_exempt_wait(const struct command *earlier, const struct command *later,
                       log_id exemption);

bool command_is_exempt(const struct command *command, log_id *exemption);

/* Whether the command may wait for more than the tracker can see. */
bool command_has_unseen_waits(const struct command *command);

/* ---- Whether it is safe to wait. */

/* Whether some command, in any queue, may be waiting for the host. This needs no lock. */
bool order_may_stall(void);

/* Whether this command may be, because of itself, an earlier command, or its queue's others. */
bool command_may_stall(const struct command *command);

/*
 * Stores the handles of the queues that the command needs to be flushed, and returns how many. It
 * leaves out those with held commands, as some drivers would wait for these in the flush.
 */
size_t command_queues_to_flush(const struct command *command, uintptr_t *queues, size_t room);

/* Call this first. In a forked child it lets go of all that is known, without looking at it. */
void order_reset(void);

#endif
