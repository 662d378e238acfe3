/* SPDX-License-Identifier: MIT */
/*
 * The OpenCL calls that the tracker makes itself. They are not tracked, though calls from a
 * callback that runs inside them are. They go through the same loader as the program's call, since
 * a driver may leave its objects' dispatch tables empty. Callers must have suppressed Memcheck's
 * reports with mode_set_quiet(), and must hold no lock.
 */
#ifndef VGCL_TRACKER_OPENCL_DRIVER_H
#define VGCL_TRACKER_OPENCL_DRIVER_H

#include "tracker/opencl/call.h"

#include <CL/cl.h>

/* The most devices of one context, program or platform that the tracker asks about. */
#define MOST_DEVICES 64

/* A call of the program's, with arguments that the tracker may change. */
struct request {
    struct call *call;
    const struct loader *loader;
    uint64_t arguments[MOST_PARAMETERS];
};

/* Makes the call with the request's arguments and Memcheck's reports on. Returns its result. */
uint64_t driver_forward(const struct request *request);

/* Calls a function that the program called earlier. `target` comes from that call's binding. */
uint64_t driver_repeat(enum entry_id id, any_function target, const uint64_t *arguments);

/*
 * Makes one of the tracker's own calls, and returns its result. If the loader lacks the function,
 * returns CL_INVALID_OPERATION, or 0 if the function's result is not a status.
 */
#define DRIVER(loader, own_call, ...) driver_call(loader, own_call, (const uint64_t[]){__VA_ARGS__})
uint64_t driver_call(const struct loader *loader, enum own_call own_call,
                     const uint64_t *arguments);

/* Calls one of the clGet...Info functions. Returns whether the query succeeded. */
bool driver_ask(const struct loader *loader, enum own_call own_call, uintptr_t handle,
                uint32_t property, size_t size, void *answer);

/* An event's execution status. Negative if its command failed, or if the query did. */
cl_int driver_status(const struct loader *loader, uintptr_t event);

/* A field is 0 if the driver does not report it. */
struct device_limits {
    cl_ulong memory;
    cl_ulong allocation; /* the size of the largest that the device allows */
    cl_uint units;
};

struct device_limits driver_limits(const struct loader *loader, uintptr_t device);

#endif
