/* SPDX-License-Identifier: MIT */
/*
 * An inspection checks the margins of a launch's buffers, with commands that follow the launch in
 * its queue and wait for nothing else. The commands also fetch a rewritten kernel's report, and
 * poison the margins again, so that each launch is blamed only for its own writes.
 *
 * An inspection is "pending" from inspection_start() to inspection_settle(). Until it has
 * succeeded, the log counts its buffers as unguarded, and that count remains if the process ends
 * first.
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
struct inspected_buffer {
    struct inspected_buffer *next;
    struct buffer *buffer;
    log_id unchecked;  /* the counter that shows the buffer as unguarded meanwhile */
    struct copy *copy; /* receives the margins; NULL for a lent buffer */

    /*
     * For each side: the index and size of the kernel argument that ends nearest to the margin, the
     * bytes between the two, and the margin_reach() that was found.
     */
    uint32_t argument[SIDES];
    uint64_t size[SIDES];
    size_t gap[SIDES];
    size_t reach[SIDES];
};

struct inspection {
    const struct loader *loader;
    uintptr_t flipped_queue;
    uint64_t call; /* the call's ordinal among the calls with this stack */
    log_id stack;
    log_id kernel;
    log_id signature;
    struct inspected_buffer *subjects;
    uintptr_t flipped_context; /* once it has a subject or a report */
    struct report *report;     /* or NULL */
    struct copy *report_copy;

    /* Once started: the retained events of the launch and of the inspection's last command. */
    uintptr_t flipped_launch;
    uintptr_t flipped_end;

    /*
     * The program has been told that the launch is complete. This saves a query, since a driver may
     * keep the event locked during its callbacks.
     */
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

/* Returns an inspection with one reference for the caller, or NULL if out of memory. */
struct inspection *inspection_new(const struct request *request, log_id kernel);

/* Adds the buffer of a kernel's argument to the inspection, or logs why it cannot. */
void inspection_add(struct inspection *inspection, const struct view *view, uint32_t argument);

/* Takes ownership of the report. Returns false, and does not, on failure. */
bool inspection_add_report(struct inspection *inspection, struct report *report);

/* Enqueues the poisoning of a subject's margins, to wait for `list`. Returns its event, or 0. */
uintptr_t inspection_poison(struct inspection *inspection, const struct inspected_buffer *subject,
                            struct events list);

/* Enqueues the inspection's commands. Takes over a reference to the event `launch`. */
void inspection_start(struct inspection *inspection, uintptr_t launch);

/*
 * Each returns a new reference to a pending inspection, or NULL: the one whose launch or last
 * command has this event, and the buffer's latest.
 */
struct inspection *inspection_find(uintptr_t event);
struct inspection *inspection_last(const struct buffer *buffer);

/*
 * Returns a new reference to the next pending inspection, or to the first if `current` is NULL;
 * NULL at the end. Drops the reference to `current`.
 */
struct inspection *inspection_next(struct inspection *current);

/* Likewise, but only within the queue of `current`, which must not be NULL. */
struct inspection *inspection_next_in_queue(struct inspection *current);

/* A new reference to a queue's oldest pending inspection, or NULL. Takes the queues in turn. */
struct inspection *inspection_first_of_next_queue(void);

void inspection_drop(struct inspection *inspection);

/* Call when the inspection's last command has ended with `status`. Logs what was found, once. */
void inspection_settle(struct inspection *inspection, cl_int status);

/* Returns the status of the last command, and settles the inspection if that has ended. */
cl_int inspection_poll(struct inspection *inspection);

/* The number of inspections that exist, and of their buffers, reports and queues. */
struct backlog {
    size_t inspections;
    size_t subjects;
    size_t reports;
    size_t queues;
};

struct backlog inspections_backlog(void);

void inspections_reset(void);

#endif
