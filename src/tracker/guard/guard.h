/* SPDX-License-Identifier: MIT */
/*
 * --guard: margins around buffers, which show a kernel's writes past either end.
 *
 * It lies between the checks and the driver, so the checks see each call as the program made it,
 * and see none of the guard's own.
 */
#ifndef VGCL_TRACKER_GUARD_GUARD_H
#define VGCL_TRACKER_GUARD_GUARD_H

#include "tracker/api/call.h"

/* Takes the place of the call's target, and returns what that would. */
uint64_t guard_call(const struct call *call);

/*
 * Makes the driver's answer to a check's clGetMemObjectInfo()
 * the one that the program would get.
 */
void guard_correct_answer(uintptr_t handle, uint32_t property, void *answer);

/* The program has been told that this event is complete. */
void guard_note_complete(uintptr_t event);

/* Call this first. In a forked child it lets go of all that is known, without looking at it. */
void guard_reset(void);

#endif
