/* SPDX-License-Identifier: MIT */
/*
 * Waits for a command to finish before the program goes on, when a check asks for that. The
 * specification allows a driver to be that quick. The wait is bounded, since the command may depend
 * on what the program does next. If a user event holds the command back, the wait happens when the
 * event is set.
 */
#ifndef VGCL_TRACKER_CHANGE_SCHEDULE_H
#define VGCL_TRACKER_CHANGE_SCHEDULE_H

#include "tracker/opencl/stage.h"

/* Must come after the stage that decodes the call. */
extern const struct stage schedule_stage;

/*
 * Picks the commands to wait for as this call ends. Call with the store's lock, after the checks
 * have seen the call.
 */
void schedule_add(struct call *call);

/* Call these around a callback of the program's, which may be blocking the driver's progress. */
void schedule_enter_callback(void);
void schedule_leave_callback(void);
bool schedule_is_in_callback(void);

/* Call this first. In a forked child it discards the inherited state without reading it. */
void schedule_reset(void);

#endif
