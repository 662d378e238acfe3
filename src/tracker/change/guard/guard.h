/* SPDX-License-Identifier: MIT */
/*
 * --guard: margins around buffers, which show a kernel's writes past either end.
 *
 * It lies between the checks and the driver, so the checks see each call as the program made it,
 * and see none of the guard's own.
 */
#ifndef VGCL_TRACKER_CHANGE_GUARD_GUARD_H
#define VGCL_TRACKER_CHANGE_GUARD_GUARD_H

#include "tracker/opencl/call.h"

/* Takes the place of the call's target, and returns what that would. */
uint64_t guard_call(struct call *call);

/* The program has been told that this event is complete. */
void guard_note_complete(uintptr_t event);

/* Call this first. In a forked child it lets go of all that is known, without looking at it. */
void guard_reset(void);

#endif
