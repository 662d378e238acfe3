/* SPDX-License-Identifier: MIT */
/*
 * The look at the margins of a launch's buffers, by commands that follow it in its queue and wait
 * for nothing else. The same commands fetch a rewritten kernel's report. They poison the margins
 * again, so each launch answers for its own writes alone.
 *
 * From its start until it has ended well, the log counts its buffers as unguarded. That is what
 * stays if the process ends first.
 */
#ifndef VGCL_TRACKER_CHANGE_GUARD_INSPECTION_H
#define VGCL_TRACKER_CHANGE_GUARD_INSPECTION_H

#include "tracker/change/guard/buffer.h"
#include "tracker/change/guard/pinned.h"
#include "tracker/change/twins/report.h"

struct events {
    const uintptr_t *handles;
    size_t count;
};

#define NO_EVENTS ((struct events){NULL, 0})

/* One buffer of a launch. */
struct subject {
    struct subject *next;
    struct buffer *buffer;
    log_id unchecked;  /* the counter */
    struct copy *copy; /* unless the buffer's memory is the guard's */

    /* For each side: the argument that ends nearest to it, its size, how near, and the writes. */
    uint32_t argument[SIDES];
    uint64_t size[SIDES];
    size_t gap[SIDES];
    size_t reach[SIDES];
};

struct inspection {
    const struct loader *loader;
    uintptr_t flipped_queue;
    uint64_t call; /* its number among those of the stack */
    log_id stack;
    log_id kernel;
    log_id signature;
    struct subject *subjects;
    uintptr_t flipped_context; /* once it has a subject or a report */
    struct report *report;     /* or NULL */
    struct copy *report_copy;

    /* Once it has started. It has a reference to each. */
    uintptr_t flipped_launch;
    uintptr_t flipped_end;

    /* As far as the program knows. A driver may keep the event locked for its callbacks. */
    bool launch_has_ended;

    /* For inspection.c. */
    unsigned holders;
    bool pending;
    bool spoilt; /* one of its commands was refused */
    struct link in_all;
    struct link in_queue; /* while it is pending */
};

/* The buffers of a launch share a context, so they all have copies or none has. */
static inline bool inspection_has_copies(const struct inspection *inspection)
{
    return inspection->subjects && inspection->subjects->copy;
}

/* The caller holds it. NULL if memory is out. */
struct inspection *inspection_new(const struct request *request, log_id kernel);

/* Adds a kernel's argument, or logs why not. */
void inspection_add(struct inspection *inspection, const struct view *view, uint32_t argument);

/* Takes the report over, unless it fails. */
bool inspection_add_report(struct inspection *inspection, struct report *report);

/* Enqueues the poisoning of a subject's margins, after these. Returns its event, or 0. */
uintptr_t inspection_poison(struct inspection *inspection, const struct subject *subject,
                            struct events list);

/* Enqueues its commands. Takes over a reference to the launch's event. */
void inspection_start(struct inspection *inspection, uintptr_t launch);

/* The pending one that has this event, and a buffer's latest. The caller holds it, if any. */
struct inspection *inspection_find(uintptr_t event);
struct inspection *inspection_last(const struct buffer *buffer);

/* Returns the next pending inspection, or the first if `current` is NULL, held. Drops `current`. */
struct inspection *inspection_next(struct inspection *current);

/* Likewise, but only among those of the same queue. */
struct inspection *inspection_next_in_queue(struct inspection *current);

/* The oldest pending inspection of some queue, held; or NULL. Each call takes another queue. */
struct inspection *inspection_first_of_next_queue(void);

void inspection_drop(struct inspection *inspection);

/* Its last command has ended with this status. Logs what was found, if that is still to do. */
void inspection_settle(struct inspection *inspection, cl_int status);

/* Returns the status of its last command, and settles it if that has ended. */
cl_int inspection_poll(struct inspection *inspection);

/* How many inspections there are, and how many buffers, reports and queues they have between them.
 */
struct backlog {
    size_t inspections;
    size_t subjects;
    size_t reports;
    size_t queues;
};

struct backlog inspections_backlog(void);

void inspections_reset(void);

#endif
