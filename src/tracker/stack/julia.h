/* SPDX-License-Identifier: MIT */
/* Names for the code that Julia has compiled, from the Julia that the process happens to have. */
#ifndef VGCL_TRACKER_STACK_JULIA_H
#define VGCL_TRACKER_STACK_JULIA_H

#include "tracker/log/log.h"
#include "tracker/stack/library.h"

/* The entry of the script's frame at this address, or 0 if it is not Julia code. Hold no lock. */
log_id julia_frame_at(uintptr_t address);

/*
 * Julia interprets most statements at a file's top level, so they have no code of their own. The
 * first tells whether an address is in the function that runs them, and needs the main lock. The
 * second gives the frame of the statement that is running, or 0.
 */
bool julia_runs_top_level(const struct library *library, uintptr_t address);
log_id julia_top_level_frame(void);

/* Whether this frame from julia_frame_at() is of such a statement that Julia did compile. */
bool julia_is_top_level(log_id frame);

#endif
