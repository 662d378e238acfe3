/* SPDX-License-Identifier: MIT */
/*
 * track_NAME(arguments, binding) makes a call and follows it. Every way of attaching ends here, so
 * every check works in each. The frame also tells Memcheck's records the call's name.
 */
#ifndef VGCL_TRACKER_CORE_TRACK_H
#define VGCL_TRACKER_CORE_TRACK_H

#include "tracker/opencl/binding.h"
#include "tracker/opencl/signature.h"

#define CALL(name, result, ...) \
    C_TYPE(result) track_##name(PARAMETERS(__VA_ARGS__), const struct binding *binding);
#include "tracker/opencl/entry_points.def"

#endif
