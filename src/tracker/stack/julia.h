/* SPDX-License-Identifier: MIT */
/* Names the frames of compiled Julia code, by asking the process's own Julia runtime. */
#ifndef VGCL_TRACKER_STACK_JULIA_H
#define VGCL_TRACKER_STACK_JULIA_H

#include "tracker/log/log.h"
#include "tracker/stack/library.h"

/*
 * The log entry of the Julia frame at this address, or 0 if the address is not in Julia code. The
 * caller must hold no lock.
 */
log_id julia_frame_at(uintptr_t address);

/*
 * Julia interprets most statements at a file's top level, so they have no code of their own.
 * julia_runs_top_level() tells whether an address is in the function that runs them, and needs the
 * main lock. julia_top_level_frame() returns the frame of the running statement, or 0.
 */
bool julia_runs_top_level(const struct library *library, uintptr_t address);
log_id julia_top_level_frame(void);

/* Whether a frame from julia_frame_at() belongs to a top-level statement that Julia did compile. */
bool julia_is_top_level(log_id frame);

#endif
