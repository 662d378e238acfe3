/* SPDX-License-Identifier: MIT */
/*
 * A library may defer releasing an object that a pending callback still needs, and then leaks it or
 * not depending on timing. Such a leak cannot be told from the program's own. So for the libraries
 * that a `releases-late` rule names, the tracker lets each event's callback run before the library
 * goes on.
 */
#ifndef VGCL_TRACKER_CHANGE_LATE_RELEASES_H
#define VGCL_TRACKER_CHANGE_LATE_RELEASES_H

#include "tracker/opencl/call.h"

/* Takes the libraries' names from the TRACK_AWAIT words in `checks`, which may be NULL. */
void late_releases_configure(const char *checks);

/*
 * Call before `function` is set as an event's callback. If it belongs to such a library, and
 * waiting is safe, waits for the event. Returns whether it waited.
 */
bool late_releases_await_event(const struct call *call, uintptr_t function);

/*
 * If the tracker waited: call the first when the callback has returned, and the second after the
 * callback has been set. The second waits, for a bounded time, for the first.
 */
void late_releases_note_return(void);
void late_releases_await_return(void);

#endif
