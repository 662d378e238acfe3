/* SPDX-License-Identifier: MIT */
/*
 * Hides the guard from the program: queries give the answers, and objects have the lifetimes, that
 * they would without it. Each function makes the call, and returns its result.
 */
#ifndef VGCL_TRACKER_CHANGE_GUARD_DISGUISE_H
#define VGCL_TRACKER_CHANGE_GUARD_DISGUISE_H

#include "tracker/opencl/driver.h"

uint64_t disguise_release(const struct request *request);
uint64_t disguise_memory_query(struct request *request);
uint64_t disguise_event_query(const struct request *request);

#endif
