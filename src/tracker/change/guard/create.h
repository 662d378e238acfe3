/* SPDX-License-Identifier: MIT */
/* Creates contexts and buffers. Each function makes the program's call, and returns its result. */
#ifndef VGCL_TRACKER_CHANGE_GUARD_CREATE_H
#define VGCL_TRACKER_CHANGE_GUARD_CREATE_H

#include "tracker/opencl/driver.h"

/* Also gives the context pinned memory for copies of margins (see pinned.h), if it needs any. */
uint64_t create_context(const struct request *request);

/*
 * create_buffer() adds margins if it can. Otherwise it falls back on create_unguarded(), which
 * makes the call unchanged and logs the reason.
 */
uint64_t create_buffer(const struct request *request);
uint64_t create_unguarded(const struct request *request, const char *reason);

#endif
