/* SPDX-License-Identifier: MIT */
/*
 * A gate is anything with which the host can hold back a command, such as a user event. While there
 * is none, every command ends by itself, so one may be made to wait for another without a deadlock.
 */
#ifndef VGCL_TRACKER_GUARD_GATES_H
#define VGCL_TRACKER_GUARD_GATES_H

#include "tracker/api/call.h"

/* Around every call. */
void gates_begin(const struct call *call);
void gates_end(const struct call *call, uint64_t result);

bool gates_may_hold(void);

void gates_reset(void);

#endif
