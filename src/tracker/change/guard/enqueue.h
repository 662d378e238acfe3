/* SPDX-License-Identifier: MIT */
/* The calls that enqueue or wait. Each function makes the call, and returns its result. */
#ifndef VGCL_TRACKER_CHANGE_GUARD_ENQUEUE_H
#define VGCL_TRACKER_CHANGE_GUARD_ENQUEUE_H

#include "tracker/opencl/driver.h"

/* Enqueues the launch, followed by an inspection. */
uint64_t enqueue_launch(struct request *request);

/* For a launch that is recorded in a command buffer, where no inspection can follow it. */
uint64_t enqueue_recorded_launch(const struct request *request);

/* Any other call that has a wait list. */
uint64_t enqueue_command(struct request *request);

#endif
