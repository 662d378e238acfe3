/* SPDX-License-Identifier: MIT */
/* Where a call goes after the tracker. A process may have several loaders, and many drivers. */
#ifndef VGCL_TRACKER_API_BINDING_H
#define VGCL_TRACKER_API_BINDING_H

#include "tracker/api/entry_point.h"

typedef void (*any_function)(void);

/* What the tracker asks on its own account. */
enum question {
    ASK_CONTEXT,
    ASK_DEVICE,
    ASK_PLATFORM,
    ASK_MEM,
    ASK_IMAGE,
    ASK_QUEUE,
    ASK_KERNEL,
    ASK_EXTENSION,
    ASK_WAIT,

    /* For --guard. */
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
    QUESTIONS
};

extern const enum entry_id question_entries[QUESTIONS];

/* The functions through which one loader answers. Any may be NULL. */
struct loader {
    any_function functions[QUESTIONS];
};

struct binding {
    any_function target;
    struct loader loader;
};

/*
 * A function that tracks a call and passes it on as the binding says. If the tracker has no more of
 * those, the log says so, and the result is the target itself.
 */
any_function binding_wrap(enum entry_id id, const struct binding *binding);

#endif
