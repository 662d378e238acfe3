/* SPDX-License-Identifier: MIT */
/*
 * Host memory from a non-blocking enqueue until the program has learnt that the command is
 * complete. Whether it has in fact finished never matters. Any thread may call these.
 */
#ifndef VGCL_TRACKER_HOST_IN_FLIGHT_H
#define VGCL_TRACKER_HOST_IN_FLIGHT_H

#include "tracker/base/base.h"

/* An event's callback is about to tell the program its status. */
void in_flight_learn_status(uintptr_t event, int32_t status);

/* A command has been given this memory. The caller keeps Memcheck quiet. */
void in_flight_stop_watching(uintptr_t start, size_t size);

/* Call the first before any other, and also in a forked child. */
void in_flight_reset(void);
void in_flight_end_at_exit(void);

#endif
