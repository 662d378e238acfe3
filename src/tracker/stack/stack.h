/* SPDX-License-Identifier: MIT */
/* Takes the stack of an OpenCL call, with little use of that stack, which may be a fibre's. */
#ifndef VGCL_TRACKER_STACK_STACK_H
#define VGCL_TRACKER_STACK_STACK_H

#include "tracker/log/log.h"
#include "tracker/stack/recent.h"

/*
 * The stack's entry in the log, or 0 if there is no room. `frame` is __builtin_frame_address(0) of
 * the tracker's function that the program has called. `recent` is this thread's.
 */
log_id stack_take(const char *api, const void *frame, struct recent_walks *recent);

#endif
