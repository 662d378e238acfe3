/* SPDX-License-Identifier: MIT */
/*
 * --guard: margins (redzones) around buffers, which show a kernel's writes past either end.
 *
 * The guard lies between the checks and the driver, so the checks see each call as the program made
 * it, and see none of the guard's own calls.
 */
#ifndef VGCL_TRACKER_CHANGE_GUARD_GUARD_H
#define VGCL_TRACKER_CHANGE_GUARD_GUARD_H

#include "tracker/opencl/call.h"

/* Makes the call through the guard, and returns the result that the program is to see. */
uint64_t guard_call(struct call *call);

/* The program has been told that this event is complete. */
void guard_note_complete(uintptr_t event);

/* Call this first. In a forked child it discards the inherited state without reading it. */
void guard_reset(void);

#endif
