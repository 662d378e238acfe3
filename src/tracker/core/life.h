/* SPDX-License-Identifier: MIT */
/* The life of a call: which stages hear of it, and in what order. */
#ifndef VGCL_TRACKER_CORE_LIFE_H
#define VGCL_TRACKER_CORE_LIFE_H

#include "tracker/opencl/call.h"

/*
 * Returns false if the call is not to be followed, and then it needs no end. `frame` is as for
 * stack_take(). Neither function changes errno.
 */
bool call_begin(struct call *call, enum entry_id id, const struct binding *binding,
                uint64_t *arguments, const void *frame);
void call_end(struct call *call);

#endif
