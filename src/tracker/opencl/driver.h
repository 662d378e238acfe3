/* SPDX-License-Identifier: MIT */
/*
 * The tracker's own calls. None of them is tracked, though a callback's within them are. They go
 * through the loader that the program's call came by, since a driver may leave its objects'
 * dispatch tables empty. Callers keep Memcheck quiet, and hold no lock.
 */
#ifndef VGCL_TRACKER_OPENCL_DRIVER_H
#define VGCL_TRACKER_OPENCL_DRIVER_H

#include "tracker/opencl/call.h"

#include <CL/cl.h>

/* A call of the program's, with arguments that the tracker may change. */
struct request {
    struct call *call;
    const struct loader *loader;
    uint64_t arguments[MOST_PARAMETERS];
};

/* Makes the call, and returns its result. */
uint64_t driver_forward(const struct request *request);

/* Calls a function again that the program has called, whose binding had this target. */
uint64_t driver_repeat(enum entry_id id, any_function target, const uint64_t *arguments);

/* A call of the tracker's own. If the loader lacks the function, it fails. */
#define DRIVER(loader, own_call, ...) driver_call(loader, own_call, (const uint64_t[]){__VA_ARGS__})
uint64_t driver_call(const struct loader *loader, enum own_call own_call,
                     const uint64_t *arguments);

/* Calls one of the clGet...Info functions. Returns whether it answered. */
bool driver_ask(const struct loader *loader, enum own_call own_call, uintptr_t handle,
                uint32_t property, size_t size, void *answer);

/* An event's execution status, which is negative too if the driver will not tell. */
cl_int driver_status(const struct loader *loader, uintptr_t event);

/* Zeros for what the driver will not tell. */
struct device_limits {
    cl_ulong memory;
    cl_ulong allocation; /* the largest */
    cl_uint units;
};

struct device_limits driver_limits(const struct loader *loader, uintptr_t device);

#endif
