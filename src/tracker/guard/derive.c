/* SPDX-License-Identifier: MIT */
#include "tracker/guard/derive.h"

#include "tracker/guard/buffer.h"
#include "tracker/log/log.h"

#include <string.h>

/* The parameters of clCreateSubBuffer(). */
enum { PARENT, FLAGS, TYPE, REGION };

static bool is_valid(const struct view *parent, cl_mem_flags flags, cl_buffer_region region)
{
    cl_mem_flags access = flags & HOST_ACCESS;

    return region.origin < parent->size && region.size <= parent->size - region.origin &&
           (!access || !parent->host_access || access == parent->host_access ||
            access == CL_MEM_HOST_NO_ACCESS);
}

/* Drivers let different mistakes pass, so the call is tried on a buffer like the program's. */
static bool is_tolerated(struct request request, const struct buffer *buffer)
{
    uintptr_t context = 0;

    driver_ask(request.loader, ASK_MEM, ~buffer->flipped_whole, CL_MEM_CONTEXT, sizeof context,
               &context);
    uint64_t twin =
        DRIVER(request.loader, ASK_BUFFER, context, buffer->flags & ~(cl_mem_flags)HOST_MEMORY,
               buffer->size, 0, call_argument(request.call, ROLE_STATUS_OUT));
    if (!twin)
        return false;
    request.arguments[PARENT] = twin;
    uint64_t part = driver_forward(&request);
    if (part)
        DRIVER(request.loader, ASK_RELEASE_MEM, part);
    DRIVER(request.loader, ASK_RELEASE_MEM, twin);
    return part != 0;
}

/* A sub-buffer can have none of its own, so the program's are cut from the larger buffer too. */
static uint64_t cut_from_whole(struct request request, const struct view *parent,
                               cl_buffer_region region)
{
    uint64_t *arguments = request.arguments;

    if (!is_valid(parent, arguments[FLAGS], region) && !is_tolerated(request, parent->buffer))
        return 0;
    region.origin += MARGIN;
    arguments[PARENT] = ~parent->buffer->flipped_whole;
    if (!(arguments[FLAGS] & HOST_ACCESS))
        arguments[FLAGS] |= parent->host_access;
    if (arguments[REGION])
        arguments[REGION] = (uintptr_t)&region;
    return driver_forward(&request);
}

static void add_sub_buffer(const struct request *request, uintptr_t handle,
                           const struct view *parent, cl_buffer_region region)
{
    struct buffer *buffer = parent->buffer;
    size_t origin = region.origin < buffer->size ? region.origin : buffer->size;
    struct view part = {.buffer = buffer,
                        .kind = VIEW_SUB_BUFFER,
                        .origin = origin,
                        .size = region.size < buffer->size - origin ? region.size
                                                                    : buffer->size - origin,
                        .flipped_parent = ~(uintptr_t)request->arguments[PARENT]};

    if (view_add(handle, &part) && buffer->flipped_whole)
        DRIVER(request->loader, ASK_RETAIN_MEM, request->arguments[PARENT]);
    /* Devices may each write to a part, and a write to the whole could undo that. */
    if (buffer->may_migrate)
        buffer_exclude(buffer, "it has sub-buffers, in a context with several devices");
    if (part.size < buffer->size)
        log_count(buffer_unguarded(request->call->stack,
                                   "a sub-buffer has margins only where its parent ends"),
                  1, 0);
}

uint64_t derive_sub_buffer(const struct request *request)
{
    cl_buffer_region region = {0};
    struct view parent;

    if (!view_find((uintptr_t)request->arguments[PARENT], &parent))
        return driver_forward(request);
    if (request->arguments[REGION])
        memcpy(&region, as_pointer(request->arguments[REGION]), sizeof region);

    uint64_t handle = parent.buffer->flipped_whole && parent.kind == VIEW_BUFFER
                          ? cut_from_whole(*request, &parent, region)
                          : driver_forward(request);
    if (handle)
        add_sub_buffer(request, (uintptr_t)handle, &parent, region);
    buffer_drop(parent.buffer);
    return handle;
}

uint64_t derive_image(const struct request *request)
{
    const cl_image_desc *description =
        as_pointer(request->arguments[call_position(request->call, ROLE_HOST_SOURCE) - 1]);
    uintptr_t handle = (uintptr_t)driver_forward(request);
    struct view view;

    if (handle && view_find((uintptr_t)description->buffer, &view)) {
        view.kind = VIEW_IMAGE;
        view.flipped_parent = ~(uintptr_t)description->buffer;
        view_add(handle, &view);
        /* NVIDIA's driver has refused to read such an image after an inspection. */
        if (view.buffer->flipped_whole)
            buffer_exclude(view.buffer, "an image was made from it");
        buffer_drop(view.buffer);
    }
    return handle;
}
