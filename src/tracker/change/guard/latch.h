/* SPDX-License-Identifier: MIT */
/*
 * Keeps the guard's commands from making an enqueue block. NVIDIA's driver has room for only so
 * many waiting commands, and a thread that submits one more blocks. But commands that a user event
 * has held back are submitted by the driver's own thread. A latch is such a user event: a launch
 * waits for it, and it is set as soon as the launch's inspection has been enqueued.
 */
#ifndef VGCL_TRACKER_CHANGE_GUARD_LATCH_H
#define VGCL_TRACKER_CHANGE_GUARD_LATCH_H

#include "tracker/change/guard/waits.h"

/* Adds a latch to the call's wait list if many margins are waiting to be read. Returns it, or 0. */
uintptr_t latch_close(struct waits *waits, const struct inspection *inspection);

/* Sets the latch, unless it is 0. Call this before waits_close(), which releases the latch. */
void latch_open(const struct waits *waits, uintptr_t latch);

#endif
