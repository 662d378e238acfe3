/* SPDX-License-Identifier: MIT */
/* Captures the call stack of an OpenCL call, in little stack space, as it may run on a fibre. */
#ifndef VGCL_TRACKER_STACK_STACK_H
#define VGCL_TRACKER_STACK_STACK_H

#include "tracker/log/log.h"
#include "tracker/stack/recent.h"

/*
 * Returns the stack's entry in the log, or 0 if the log has no room. `frame` is
 * __builtin_frame_address(0) of the tracker's function that the program has called. `recent` is
 * this thread's cache.
 */
log_id stack_take(const char *api, const void *frame, struct recent_walks *recent);

#endif
