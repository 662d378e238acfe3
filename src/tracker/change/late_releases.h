/* SPDX-License-Identifier: MIT */
/*
 * A library may put off releasing an object that a callback still had to wait for, and then leaks
 * it or not as the timing has it. Nothing tells that from the program's own leak. So for the
 * libraries that the rules name, the tracker lets each event's callback run before the library goes
 * on.
 */
#ifndef VGCL_TRACKER_CHANGE_LATE_RELEASES_H
#define VGCL_TRACKER_CHANGE_LATE_RELEASES_H

#include "tracker/opencl/call.h"

/* `checks` may be NULL. */
void late_releases_configure(const char *checks);

/* Before the call that sets this callback. Returns whether it has waited for the event. */
bool late_releases_await_event(const struct call *call, uintptr_t function);

/* For such a callback: when it has returned, and after the call that set it. */
void late_releases_note_return(void);
void late_releases_await_return(void);

#endif
