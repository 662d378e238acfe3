/* SPDX-License-Identifier: MIT */
/*
 * The guarded buffers. These take the store's lock themselves, unless a comment says otherwise.
 *
 * Where kernels run on the host's own processor, the guard maps the memory itself and lends its
 * middle to the driver. Elsewhere the program's buffer is a sub-buffer of a larger one. The first
 * way is used where it can be, as drivers do not all allow a sub-buffer what they allow a buffer.
 */
#ifndef VGCL_TRACKER_CHANGE_GUARD_BUFFER_H
#define VGCL_TRACKER_CHANGE_GUARD_BUFFER_H

#include "tracker/change/guard/margin.h"
#include "tracker/opencl/driver.h"

#define DEVICE_ACCESS (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)
#define HOST_ACCESS (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
#define HOST_MEMORY (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

struct buffer {
    const struct loader *loader;
    size_t size;
    size_t margin;      /* the bytes on each side */
    cl_mem_flags flags; /* as the program gave them */
    uintptr_t flipped_context;
    log_id created;
    uint64_t serial;
    unsigned char *memory;      /* in the first way, its first byte */
    bool is_in_slab;            /* in the first way */
    uintptr_t flipped_whole;    /* in the second, the larger buffer, until the last handle goes */
    uintptr_t flipped_stand_in; /* in the second, what migrates in its place, once there is one */
    bool may_migrate;           /* in the second, its context has several devices */

    /* Under the store's lock. */
    unsigned holders;
    unsigned watchers; /* inspections that have yet to look at it */
    bool poisoned;     /* its margins have their patterns, unless an inspection is pending */
    bool visited;      /* by the host or a launch that was not inspected, so they need poisoning */
    bool excluded;     /* it is inspected no more */
    log_id mapped_by;  /* the stack of a map, if only the host can have changed its margins since */
    unsigned char *patterns; /* in the second way, what is written on both margins; or NULL */
    uintptr_t flipped_device;
    struct inspection *last; /* of those that are pending */
};

/* NULL unless the view is of a guarded buffer. It lasts until the view's last handle goes. */
static inline struct buffer *buffer_of(const struct view *view)
{
    return view ? view->allocation->guard : NULL;
}

/* The view that one of the program's handles stands for, if that has a buffer; or else NULL. */
const struct view *buffer_view(uintptr_t handle);

static inline struct margin buffer_margin(const struct buffer *buffer, enum side side)
{
    return (struct margin){buffer->serial, side, buffer->margin};
}

/*
 * A copy of the model, which the caller holds; or NULL. `alignment` is the devices', in bytes.
 * Among very many buffers, a small one gets narrow margins.
 */
struct buffer *buffer_new(const struct buffer *model, size_t alignment);

/* The last holder frees the memory, if that is the guard's. */
void buffer_hold(struct buffer *buffer);
void buffer_drop(struct buffer *buffer);

/* For the first way: sets `memory`, with poisoned margins. Returns false if there is none. */
bool buffer_map(struct buffer *buffer);

/* For the first way, with the lock: margin_reach() of one margin, which is then poisoned again. */
size_t buffer_mend(const struct buffer *buffer, enum side side);

/* For the second way, with the lock: sets `patterns`. Returns false if memory is out. */
bool buffer_make_patterns(struct buffer *buffer);

/* Stops inspecting the buffer, and says why. */
void buffer_exclude(struct buffer *buffer, const char *reason);

/* The counter of what `created` made and the guard did not cover, for this reason. */
log_id buffer_unguarded(log_id created, const char *reason);

void buffers_reset(void);

#endif
