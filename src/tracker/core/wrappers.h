/* SPDX-License-Identifier: MIT */
/* Functions that stand in for a loader's or a driver's. */
#ifndef VGCL_TRACKER_CORE_WRAPPERS_H
#define VGCL_TRACKER_CORE_WRAPPERS_H

#include "tracker/opencl/binding.h"

/*
 * A function that tracks a call and passes it on as the binding says. If the tracker has no more of
 * those, the log says so, and the result is the target itself.
 */
any_function binding_wrap(enum entry_id id, const struct binding *binding);

#endif
