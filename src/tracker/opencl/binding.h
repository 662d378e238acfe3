/* SPDX-License-Identifier: MIT */
/*
 * The functions to which the tracker forwards calls. A process may have several ICD loaders and
 * many drivers, so each call carries its own binding.
 */
#ifndef VGCL_TRACKER_OPENCL_BINDING_H
#define VGCL_TRACKER_OPENCL_BINDING_H

#include "tracker/opencl/entry_point.h"

typedef void (*any_function)(void);

/* The OpenCL functions that the tracker itself calls. own_call_entries gives the name of each. */
enum own_call {
    ASK_CONTEXT,
    ASK_DEVICE,
    ASK_PLATFORM,
    ASK_MEM,
    ASK_IMAGE,
    ASK_QUEUE,
    ASK_KERNEL,
    ASK_ARGUMENT,
    ASK_PROGRAM,
    ASK_EXTENSION,
    ASK_WAIT,
    ASK_BUFFER,
    ASK_EVENT,
    ASK_FINISH,
    ASK_FLUSH,
    ASK_MAP,
    ASK_NATIVE_KERNEL,
    ASK_NEW_QUEUE,
    ASK_ON_DESTRUCTION,
    ASK_ON_EVENT,
    ASK_READ,
    ASK_RELEASE_EVENT,
    ASK_RELEASE_MEM,
    ASK_RELEASE_QUEUE,
    ASK_RETAIN_EVENT,
    ASK_RETAIN_MEM,
    ASK_SET_STATUS,
    ASK_SUB_BUFFER,
    ASK_UNMAP,
    ASK_USER_EVENT,
    ASK_WORK_GROUP,
    ASK_WRITE,
    ASK_BUILD,
    ASK_BUILD_RESULT,
    ASK_COMPILE,
    ASK_LAUNCH,
    ASK_LINK,
    ASK_NEW_KERNEL,
    ASK_NEW_PROGRAM,
    ASK_RELEASE_KERNEL,
    ASK_RELEASE_PROGRAM,
    ASK_SAMPLER,
    ASK_SET_ARGUMENT,
    ASK_COPY,
    ASK_COPY_BOX,
    ASK_FILL,
    OWN_CALLS
};

extern const enum entry_id own_call_entries[OWN_CALLS];

/* One loader's implementation of each of those functions. Any may be NULL. */
struct loader {
    any_function functions[OWN_CALLS];
};

struct binding {
    any_function target;
    struct loader loader;
};

#endif
