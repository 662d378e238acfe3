/* SPDX-License-Identifier: MIT */
/* The memory objects that each kernel has as arguments. Any thread may call these. */
#ifndef VGCL_TRACKER_CHECKS_KERNELS_H
#define VGCL_TRACKER_CHECKS_KERNELS_H

#include "tracker/api/call.h"

/* Of one launch, the checks under Valgrind look at so many. The stack may be a fibre's. */
#define MOST_CHECKED_BUFFERS 32

struct kernel_buffer {
    uint32_t index;
    uintptr_t handle;
};

/* Stores up to `room` of those that the program still holds, and returns how many it stored. */
unsigned kernels_buffers(uintptr_t kernel, struct kernel_buffer *out, unsigned room);

/* The kernel's name as a text in the log, or 0. It may ask the driver. */
log_id kernels_name(const struct call *call, uintptr_t kernel);

/* Call this first. In a forked child it lets go of all that is known, without looking at it. */
void kernels_reset(void);

#endif
