/* SPDX-License-Identifier: MIT */
/*
 * Has a command finish before the program goes on, where a check asks for that. The specification
 * allows a driver to be that quick. The wait is bounded, since the command may depend on what the
 * program does next. One that a user event holds back is waited for when that event is set.
 */
#ifndef VGCL_TRACKER_CHANGE_SCHEDULE_H
#define VGCL_TRACKER_CHANGE_SCHEDULE_H

#include "tracker/opencl/stage.h"

/* It comes after the stage that decodes the call. */
extern const struct stage schedule_stage;

/* After the checks have seen the call, with the store's lock. */
void schedule_add(struct call *call);

/* Around a callback of the program's, which may be keeping the driver from going on. */
void schedule_enter_callback(void);
void schedule_leave_callback(void);
bool schedule_is_in_callback(void);

/* Call this first. In a forked child it lets go of all that is known, without looking at it. */
void schedule_reset(void);

#endif
