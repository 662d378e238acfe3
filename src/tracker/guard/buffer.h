/* SPDX-License-Identifier: MIT */
/*
 * The guarded buffers, and the program's handles to them. Any thread may call these.
 *
 * Where kernels run on the host's own processor, the guard maps the memory itself and lends its
 * middle to the driver. Elsewhere the program's buffer is a sub-buffer of a larger one. The first
 * way is used where it can be, as drivers do not all allow a sub-buffer what they allow a buffer.
 */
#ifndef VGCL_TRACKER_GUARD_BUFFER_H
#define VGCL_TRACKER_GUARD_BUFFER_H

#include "tracker/guard/driver.h"
#include "tracker/guard/margin.h"

#define DEVICE_ACCESS (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)
#define HOST_ACCESS (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
#define HOST_MEMORY (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

struct buffer {
    const struct loader *loader;
    size_t size;
    cl_mem_flags flags; /* as the program gave them */
    uintptr_t flipped_context;
    log_id created;
    uint32_t serial;
    unsigned char *memory;      /* in the first way, its first byte */
    uintptr_t flipped_whole;    /* in the second, the larger buffer, until the last handle goes */
    uintptr_t flipped_stand_in; /* in the second, what migrates in its place, once there is one */
    bool may_migrate;           /* in the second, its context has several devices */

    /* Under the store's lock. */
    unsigned holders;
    unsigned watchers; /* inspections that have yet to look at it */
    bool painted;      /* its margins have their patterns, unless an inspection is pending */
    bool visited;      /* by the host or a launch that was not inspected, so they need painting */
    bool excluded;     /* it is inspected no more */
    uintptr_t flipped_device;
    uintptr_t flipped_queue; /* of its latest command, unless that was blocking */
    struct inspection *last; /* of those that are pending */
};

/* What one of the program's handles stands for. */
struct view {
    struct buffer *buffer;
    enum view_kind { VIEW_BUFFER, VIEW_SUB_BUFFER, VIEW_IMAGE } kind;
    size_t origin;
    size_t size;
    uintptr_t flipped_parent; /* the handle that it was made from */
    cl_mem_flags host_access;
    unsigned sub_buffers;
};

/* A copy of the model with a serial number, which the caller holds; or NULL. */
struct buffer *buffer_new(const struct buffer *model);

/* The last holder frees the memory, if that is the guard's. */
void buffer_hold(struct buffer *buffer);
void buffer_drop(struct buffer *buffer);

/* For the first way: sets `memory`, with painted margins. Returns false if there is none. */
bool buffer_map(struct buffer *buffer);

/* For the first way: margin_reach() of one margin, which is then painted again. */
size_t buffer_mend(const struct buffer *buffer, enum side side);

/* Stops inspecting the buffer, and says why. */
void buffer_exclude(struct buffer *buffer, const char *reason);

/* The counter of what `created` made and the guard did not cover, for this reason. */
log_id buffer_unguarded(log_id created, const char *reason);

/* Adds a handle that has one reference. It holds the buffer, and has a reference to its parent. */
bool view_add(uintptr_t handle, const struct view *view);

/* If the handle is known, fills in the view. The caller then holds its buffer. */
bool view_find(uintptr_t handle, struct view *view);

void view_retain(uintptr_t handle);

/* If that was the last reference, forgets the handle and leaves what it had to the caller. */
bool view_release(uintptr_t handle, struct view *view);

void buffers_reset(void);

#endif
