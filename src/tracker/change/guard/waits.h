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
    size_t programs; /* how many of them are, which come first */
    size_t count;
    size_t room; /* 0 if the program's list is not valid, and has to stay so */
    uintptr_t few[32];
};

/* The request's wait list follows each addition, of which there may be `extra`. */
void waits_open(struct waits *waits, struct request *request, size_t extra);
void waits_close(struct waits *waits);

/* Takes over a reference to the event. */
void waits_add(struct waits *waits, uintptr_t event);

/* The events so far, as a command of the tracker's own takes them. */
static inline uintptr_t waits_list(const struct waits *waits)
{
    return waits->count ? (uintptr_t)waits->events : 0;
}

/*
 * Each enqueues a command on one of the tracker's buffers, after the events so far, and adds its
 * event. They fail with false, and with a snapshot that says nothing.
 */
bool waits_fill(struct waits *waits, uintptr_t buffer, unsigned char value, struct range range);
struct snapshot waits_read(struct waits *waits, uintptr_t buffer, struct range range);

/* Has the call wait for the inspection that has this event, if that is pending. */
void waits_follow_inspection(struct waits *waits, uintptr_t event);

/*
 * Has the call wait for the buffer's latest inspection too, unless that could be a deadlock.
 * Returns whether the margins are sure to have been poisoned by the time that the command runs.
 */
bool waits_follow(struct waits *waits, const struct buffer *buffer);

#endif
