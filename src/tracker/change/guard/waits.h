/* SPDX-License-Identifier: MIT */
/*
 * A call's wait list, with the guard's events added. Whatever waits for a launch also waits for its
 * inspection, or it could write to the margins first and have its writes blamed on that launch.
 */
#ifndef VGCL_TRACKER_CHANGE_GUARD_WAITS_H
#define VGCL_TRACKER_CHANGE_GUARD_WAITS_H

#include "tracker/change/guard/inspection.h"

struct waits {
    struct request *request;
    uintptr_t *events;
    size_t programs; /* the number of the program's own events, which come first */
    size_t count;
    size_t room; /* capacity; 0 if the program's list is invalid, and so must stay unchanged */
    uintptr_t few[32];
};

/*
 * waits_open() adds the inspections of the launches in the program's list, and leaves room for
 * `extra` more events. Each addition updates the request. waits_close() releases the added events.
 */
void waits_open(struct waits *waits, struct request *request, size_t extra);
void waits_close(struct waits *waits);

/* Takes over a reference to the event. */
void waits_add(struct waits *waits, uintptr_t event);

/* The events so far, as the wait list argument of one of the tracker's own commands. */
static inline uintptr_t waits_list(const struct waits *waits)
{
    return waits->count ? (uintptr_t)waits->events : 0;
}

/*
 * Each enqueues a command on one of the tracker's buffers, to wait for the events so far, and adds
 * its event to them. On failure they return false and an empty snapshot respectively.
 */
bool waits_fill(struct waits *waits, uintptr_t buffer, unsigned char value, struct range range);
struct snapshot waits_read(struct waits *waits, uintptr_t buffer, struct range range);

/* Makes the call wait for the pending inspection with this event, unless that could deadlock. */
void waits_follow_inspection(struct waits *waits, uintptr_t event);

/*
 * Makes the call wait for the buffer's latest inspection too, unless that could deadlock. Returns
 * whether the margins are sure to have been poisoned by the time that the command runs.
 */
bool waits_follow(struct waits *waits, const struct buffer *buffer);

#endif
