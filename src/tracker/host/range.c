/* SPDX-License-Identifier: MIT */
#include "tracker/host/range.h"

#include "tracker/checks/ask.h"

#include <CL/cl.h>
#include <valgrind/memcheck.h>

#define LARGEST_PIXEL 16

/* A pitch of 0 means that there are no gaps. */
struct box {
    size_t width; /* in bytes */
    size_t height;
    size_t depth;
    size_t row_pitch;
    size_t slice_pitch;
};

static struct range range_of_box(uintptr_t base, const size_t *origin, struct box box)
{
    size_t row = box.row_pitch ? box.row_pitch : box.width;
    size_t slice = box.slice_pitch ? box.slice_pitch : row * box.height;

    if (!box.width || !box.height || !box.depth)
        return (struct range){0};
    size_t size = (box.depth - 1) * slice + (box.height - 1) * row + box.width;
    bool gaps = size != box.width * box.height * box.depth;
    size_t offset = origin ? origin[2] * slice + origin[1] * row + origin[0] : 0;
    return (struct range){base + offset, size, gaps ? box.width : size};
}

static struct range range_of_rectangle(const struct call *call, uintptr_t base)
{
    enum { HOST_ORIGIN = 4, REGION, HOST_ROW_PITCH = 8, HOST_SLICE_PITCH };
    const uint64_t *arguments = call->arguments;
    const size_t *region = as_pointer(arguments[REGION]);

    if (!region)
        return (struct range){0};
    return range_of_box(base, as_pointer(arguments[HOST_ORIGIN]),
                        (struct box){region[0], region[1], region[2],
                                     (size_t)arguments[HOST_ROW_PITCH],
                                     (size_t)arguments[HOST_SLICE_PITCH]});
}

/* `box` has its width in pixels, and an array's layers in its last dimension. */
static struct range range_of_pixels(const struct call *call, uintptr_t image, uintptr_t base,
                                    struct box box)
{
    cl_mem_object_type type = 0;
    size_t pixel = 0;

    ask(call, ASK_IMAGE, image, CL_IMAGE_ELEMENT_SIZE, sizeof pixel, &pixel);
    ask(call, ASK_MEM, image, CL_MEM_TYPE, sizeof type, &type);
    box.width *= pixel;
    /* Drivers disagree on which pitch separates these layers, so only the least is sure. */
    if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        box.row_pitch = box.slice_pitch = 0;
    struct range range = range_of_box(base, NULL, box);
    if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        range.contiguous = box.width;
    return range;
}

static struct box box_of_image_transfer(const struct call *call)
{
    enum { REGION = 4, ROW_PITCH, SLICE_PITCH };
    const uint64_t *arguments = call->arguments;
    const size_t *region = as_pointer(arguments[REGION]);

    if (!region)
        return (struct box){0};
    return (struct box){region[0], region[1], region[2], (size_t)arguments[ROW_PITCH],
                        (size_t)arguments[SLICE_PITCH]};
}

static bool is_rectangle(const struct call *call)
{
    return call_id(call) == ENTRY_clEnqueueReadBufferRect ||
           call_id(call) == ENTRY_clEnqueueWriteBufferRect;
}

/* What describes the image comes right before the host pointer. */
static struct range range_of_new_image(const struct call *call, uintptr_t base)
{
    const uint64_t *end = &call->arguments[call_position(call, ROLE_HOST_SOURCE)];
    const cl_image_desc *image = as_pointer(end[-1]);
    struct box box = {0};

    if (call_id(call) == ENTRY_clCreateImage2D)
        box = (struct box){(size_t)end[-3], (size_t)end[-2], 1, (size_t)end[-1], 0};
    else if (call_id(call) == ENTRY_clCreateImage3D)
        box = (struct box){(size_t)end[-5], (size_t)end[-4], (size_t)end[-3], (size_t)end[-2],
                           (size_t)end[-1]};
    else if (image->image_type == CL_MEM_OBJECT_IMAGE1D)
        box = (struct box){image->image_width, 1, 1, 0, 0};
    else if (image->image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        box = (struct box){image->image_width, image->image_array_size, 1, 0, 0};
    else if (image->image_type == CL_MEM_OBJECT_IMAGE2D)
        box = (struct box){image->image_width, image->image_height, 1, image->image_row_pitch, 0};
    else if (image->image_type != CL_MEM_OBJECT_IMAGE1D_BUFFER)
        box = (struct box){image->image_width, image->image_height,
                           image->image_type == CL_MEM_OBJECT_IMAGE3D ? image->image_depth
                                                                      : image->image_array_size,
                           image->image_row_pitch, image->image_slice_pitch};
    return range_of_pixels(call, (uintptr_t)call->result, base, box);
}

static bool has_size(const struct call *call)
{
    return call->entry->roles & ROLE_BIT(ROLE_SIZE);
}

struct range range_of(const struct call *call, enum role role)
{
    const uint32_t both = ROLE_BIT(ROLE_HOST_SOURCE) | ROLE_BIT(ROLE_HOST_DESTINATION);
    uintptr_t base = (uintptr_t)call_argument(call, role);
    size_t size = (size_t)call_argument(call, ROLE_SIZE);

    /* In a copy between two pointers, either may be the device's alone. */
    if (!base ||
        ((call->entry->roles & both) == both && RUNNING_ON_VALGRIND && !is_addressable(base)))
        return (struct range){0};
    if (has_size(call))
        return (struct range){base, size, size};
    if (is_rectangle(call))
        return range_of_rectangle(call, base);
    return call->entry->result.role == ROLE_NEW
               ? range_of_new_image(call, base)
               : range_of_pixels(call, (uintptr_t)call->arguments[1], base,
                                 box_of_image_transfer(call));
}

struct range range_at_most(const struct call *call, enum role role)
{
    uintptr_t base = (uintptr_t)call_argument(call, role);
    size_t size = has_size(call) ? (size_t)call_argument(call, ROLE_SIZE) : SIZE_MAX;

    if (!base)
        return (struct range){0};
    if (is_rectangle(call))
        return range_of_rectangle(call, base);
    if (!has_size(call) && call->entry->result.role != ROLE_NEW) {
        struct box box = box_of_image_transfer(call);
        box.width *= LARGEST_PIXEL;
        /* An array of lines may have its layers a slice pitch apart. */
        size = range_of_box(base, NULL, box).size +
               (box.depth == 1 ? box.height * box.slice_pitch : 0);
    }
    return (struct range){base, size < UINTPTR_MAX - base ? size : UINTPTR_MAX - base, 0};
}
