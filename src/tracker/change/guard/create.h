/* SPDX-License-Identifier: MIT */
/* The calls that make buffers. Each function makes the call, and returns its result. */
#ifndef VGCL_TRACKER_CHANGE_GUARD_CREATE_H
#define VGCL_TRACKER_CHANGE_GUARD_CREATE_H

#include "tracker/opencl/driver.h"

/* With pinned memory for the copies of margins, if it will need any. */
uint64_t create_context(const struct request *request);

/* With margins if it can, and otherwise as the program asked, with the reason in the log. */
uint64_t create_buffer(const struct request *request);
uint64_t create_unguarded(const struct request *request, const char *reason);

#endif
