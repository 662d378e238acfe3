/* SPDX-License-Identifier: MIT */
/*
 * track_NAME(arguments, binding) makes an OpenCL call and tracks it. Every way of attaching leads
 * here, so every check works with each. The function's frame also puts the call's name into
 * Memcheck's stacks.
 */
#ifndef VGCL_TRACKER_CORE_TRACK_H
#define VGCL_TRACKER_CORE_TRACK_H

#include "tracker/opencl/binding.h"
#include "tracker/opencl/signature.h"

#define CALL(name, result, ...) \
    C_TYPE(result) track_##name(PARAMETERS(__VA_ARGS__), const struct binding *binding);
#include "tracker/opencl/entry_points.def"

#endif
