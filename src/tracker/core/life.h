/* SPDX-License-Identifier: MIT */
/* The life of an OpenCL call: which stages are told of it, and in what order. */
#ifndef VGCL_TRACKER_CORE_LIFE_H
#define VGCL_TRACKER_CORE_LIFE_H

#include "tracker/opencl/call.h"

/*
 * Call these before and after the driver's function. If call_begin() returns false, the call is not
 * tracked, and call_end() must not be called. `frame` is as for stack_take(). Neither function
 * changes errno.
 */
bool call_begin(struct call *call, enum entry_id id, const struct binding *binding,
                uint64_t *arguments, const void *frame);
void call_end(struct call *call);

#endif
