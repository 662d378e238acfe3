/* SPDX-License-Identifier: MIT */
#include "tracker/change/guard/derive.h"

#include "tracker/change/guard/buffer.h"
#include "tracker/log/log.h"

#include <string.h>

/* The parameters of clCreateSubBuffer(). */
enum { PARENT, FLAGS, TYPE, REGION };

static bool is_valid(const struct view *parent, cl_mem_flags flags, cl_buffer_region region)
{
    cl_mem_flags access = flags & HOST_ACCESS;
    cl_mem_flags parents = parent->flags & HOST_ACCESS;

    return region.origin < parent->size && region.size <= parent->size - region.origin &&
           (!access || !parents || access == parents || access == CL_MEM_HOST_NO_ACCESS);
}

/*
 * Whether the driver accepts this invalid call. Drivers tolerate different mistakes, so it is tried
 * on an unguarded buffer like the program's.
 */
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

/* Sub-buffers cannot nest, so the program's sub-buffers are cut from the larger buffer too. */
static uint64_t cut_from_whole(struct request request, const struct view *parent,
                               cl_buffer_region region)
{
    uint64_t *arguments = request.arguments;

    if (!is_valid(parent, arguments[FLAGS], region) && !is_tolerated(request, buffer_of(parent)))
        return 0;
    region.origin += buffer_of(parent)->margin;
    arguments[PARENT] = ~buffer_of(parent)->flipped_whole;
    if (!(arguments[FLAGS] & HOST_ACCESS))
        arguments[FLAGS] |= parent->flags & HOST_ACCESS;
    if (arguments[REGION])
        arguments[REGION] = (uintptr_t)&region;
    return driver_forward(&request);
}

static void note_sub_buffer(const struct request *request, struct buffer *buffer,
                            cl_buffer_region region)
{
    /* Keep the program's buffer alive: the driver does not know that it is the parent. */
    if (buffer->flipped_whole)
        DRIVER(request->loader, ASK_RETAIN_MEM, request->arguments[PARENT]);
    /* Devices may each write their own sub-buffer, and poisoning the parent could undo that. */
    if (buffer->may_migrate)
        buffer_exclude(buffer, "it has sub-buffers, in a context with several devices");
    if (region.origin || region.size < buffer->size)
        log_count(buffer_unguarded(request->call->stack,
                                   "a sub-buffer has margins only where its parent ends"),
                  1, 0);
}

uint64_t derive_sub_buffer(const struct request *request)
{
    const struct view *parent = buffer_view((uintptr_t)request->arguments[PARENT]);
    cl_buffer_region region = {0};

    if (!parent)
        return driver_forward(request);
    if (request->arguments[REGION])
        memcpy(&region, as_pointer(request->arguments[REGION]), sizeof region);

    uint64_t handle = buffer_of(parent)->flipped_whole && !parent->parent
                          ? cut_from_whole(*request, parent, region)
                          : driver_forward(request);
    if (handle)
        note_sub_buffer(request, buffer_of(parent), region);
    return handle;
}

uint64_t derive_image(const struct request *request)
{
    const cl_image_desc *shape = as_pointer(call_argument(request->call, ROLE_IMAGE_SHAPE));
    uint64_t handle = driver_forward(request);
    struct buffer *buffer = handle ? buffer_of(buffer_view((uintptr_t)shape->buffer)) : NULL;

    /* NVIDIA's driver has refused to read such an image after an inspection. */
    if (buffer && buffer->flipped_whole)
        buffer_exclude(buffer, "an image was made from it");
    return handle;
}
