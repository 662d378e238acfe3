/* SPDX-License-Identifier: MIT */
/*
 * The tracker's own questions. They go through the loader that the call came by, since a driver may
 * leave its objects' dispatch tables empty.
 */
#ifndef VGCL_TRACKER_CHECKS_ASK_H
#define VGCL_TRACKER_CHECKS_ASK_H

#include "tracker/api/call.h"

/* Calls one of the clGet...Info functions. Returns whether it answered. */
bool ask(const struct call *call, enum question question, uintptr_t handle, uint32_t property,
         size_t size, void *answer);

void ask_to_wait(const struct call *call, uintptr_t event);

/* The address of one of a platform's extension functions, or 0. */
uintptr_t ask_for_function(const struct call *call, uintptr_t platform, const char *name);

#endif
