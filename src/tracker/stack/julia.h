/* SPDX-License-Identifier: MIT */
/* Names for the code that Julia has compiled, from the Julia that the process happens to have. */
#ifndef VGCL_TRACKER_STACK_JULIA_H
#define VGCL_TRACKER_STACK_JULIA_H

#include "tracker/log/log.h"

/* The entry of the script's frame at this address, or 0 if it is not Julia code. Takes no lock. */
log_id julia_frame_at(uintptr_t address);

#endif
