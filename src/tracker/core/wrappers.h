/* SPDX-License-Identifier: MIT */
/* Wrappers that stand in for a loader's or a driver's functions. */
#ifndef VGCL_TRACKER_CORE_WRAPPERS_H
#define VGCL_TRACKER_CORE_WRAPPERS_H

#include "tracker/opencl/binding.h"

/*
 * Returns a function that tracks a call and forwards it to the binding's target. If the entry point
 * has no wrapper left, sets TRACK_OVERFLOWED and returns the target itself.
 */
any_function binding_wrap(enum entry_id id, const struct binding *binding);

#endif
