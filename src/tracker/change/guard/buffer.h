/* SPDX-License-Identifier: MIT */
/*
 * Guarded buffers, which have a margin (a redzone) on each side. These functions take the store's
 * lock themselves, unless a comment says otherwise.
 *
 * A buffer gets its margins in one of two ways. A "lent" buffer is for kernels that run on the
 * host's own processor: the guard maps the memory itself, and lends the middle to the driver with
 * CL_MEM_USE_HOST_PTR. An "embedded" buffer is a sub-buffer of a larger buffer. Lending is
 * preferred, as some drivers allow less with a sub-buffer than with a buffer.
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
    unsigned char *memory;      /* lent: the buffer's first byte */
    bool is_in_slab;            /* lent: the memory is a slab's slot (see slab.h) */
    uintptr_t flipped_whole;    /* embedded: the larger buffer, until the last release */
    uintptr_t flipped_stand_in; /* embedded: the small buffer that migrates instead, or 0 */
    bool may_migrate;           /* embedded: its context has several devices */

    /* Under the store's lock. */
    unsigned holders;
    unsigned watchers; /* the number of inspections that have yet to check it */
    bool poisoned;     /* its margins have their patterns, unless an inspection is pending */
    bool visited;      /* the host or an uninspected launch used it, so poison it again */
    bool excluded;     /* it is no longer inspected */
    log_id mapped_by;  /* a map call's stack, if only the host can have changed the margins since */
    unsigned char *patterns; /* embedded: the poison for both margins, or NULL */
    uintptr_t flipped_device;
    struct inspection *last; /* its latest pending inspection, or NULL */
};

/* The view's guarded buffer, or NULL. Valid until the view's last handle is released. */
static inline struct buffer *buffer_of(const struct view *view)
{
    return view ? view->allocation->guard : NULL;
}

/* The view for one of the program's handles, or NULL unless it is of a guarded buffer. */
const struct view *buffer_view(uintptr_t handle);

static inline struct margin buffer_margin(const struct buffer *buffer, enum side side)
{
    return (struct margin){buffer->serial, side, buffer->margin};
}

/*
 * Returns a copy of `model`, with one reference for the caller, or NULL. `alignment` is what the
 * devices require, in bytes. If very many buffers are alive, a small buffer gets narrow margins.
 */
struct buffer *buffer_new(const struct buffer *model, size_t alignment);

/* Add and drop a reference. Dropping the last also frees a lent buffer's memory. */
void buffer_hold(struct buffer *buffer);
void buffer_drop(struct buffer *buffer);

/* For a lent buffer: allocates `memory` and poisons its margins. Returns false if out of memory. */
bool buffer_map(struct buffer *buffer);

/*
 * For a lent buffer: returns margin_reach() of one margin, and poisons the margin again. The caller
 * holds the store's lock.
 */
size_t buffer_mend(const struct buffer *buffer, enum side side);

/*
 * For an embedded buffer: sets `patterns`. Returns false if out of memory. The caller holds the
 * store's lock.
 */
bool buffer_make_patterns(struct buffer *buffer);

/* Stops inspecting the buffer, and logs the reason. */
void buffer_exclude(struct buffer *buffer, const char *reason);

/* The counter of the buffers from the call stack `created` that went unguarded for this reason. */
log_id buffer_unguarded(log_id created, const char *reason);

void buffers_reset(void);

#endif
