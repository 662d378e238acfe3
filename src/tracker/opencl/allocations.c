/* SPDX-License-Identifier: MIT */
/* Decodes the calls that create and release memory objects and blocks of shared memory. */
#include "tracker/opencl/decode.h"
#include "tracker/opencl/driver.h"
#include "tracker/state/objects.h"

/* With any other flag, the memory may have contents from the start. */
#define PLAIN_FLAGS                                                                     \
    (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY | CL_MEM_ALLOC_HOST_PTR | \
     CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS |           \
     CL_MEM_KERNEL_READ_AND_WRITE)

#define EXTENSION_FLAGS (~(uint64_t)(PLAIN_FLAGS | CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR))

static uint64_t ask_of_image(const struct call *call, cl_image_info property)
{
    size_t answer = 0;

    driver_ask(&call->binding->loader, ASK_IMAGE, (uintptr_t)call->result, property, sizeof answer,
               &answer);
    return answer ? answer : 1;
}

static void describe_image(const struct call *call, cl_mem_object_type type,
                           struct creation *creation)
{
    struct image_layout *image = &creation->image;
    uint64_t *region = creation->region;
    cl_image_format format = {0};

    driver_ask(&call->binding->loader, ASK_IMAGE, (uintptr_t)call->result, CL_IMAGE_FORMAT,
               sizeof format, &format);
    image->is_depth = format.image_channel_order == CL_DEPTH;
    image->is_array_of_lines = type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    image->pixel = ask_of_image(call, CL_IMAGE_ELEMENT_SIZE);
    region[0] = ask_of_image(call, CL_IMAGE_WIDTH);
    region[1] = region[2] = 1;
    if (type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
        type == CL_MEM_OBJECT_IMAGE3D)
        region[1] = ask_of_image(call, CL_IMAGE_HEIGHT);
    if (type == CL_MEM_OBJECT_IMAGE3D)
        region[2] = ask_of_image(call, CL_IMAGE_DEPTH);
    else if (type == CL_MEM_OBJECT_IMAGE2D_ARRAY || image->is_array_of_lines)
        region[image->is_array_of_lines ? 1 : 2] = ask_of_image(call, CL_IMAGE_ARRAY_SIZE);
    image->row_pitch = image->pixel * region[0];
    image->slice_pitch = image->row_pitch * (image->is_array_of_lines ? 1 : region[1]);
    creation->size = image->row_pitch * region[1] * region[2];
}

void decode_ask_of_memory(const struct call *call, struct creation *creation)
{
    const struct loader *loader = &call->binding->loader;
    cl_mem_object_type type = CL_MEM_OBJECT_BUFFER;
    size_t size = (size_t)call_argument(call, ROLE_SIZE);

    if (!call_has_role(call, ROLE_SIZE)) {
        driver_ask(loader, ASK_MEM, (uintptr_t)call->result, CL_MEM_SIZE, sizeof size, &size);
        driver_ask(loader, ASK_MEM, (uintptr_t)call->result, CL_MEM_TYPE, sizeof type, &type);
    }
    creation->size = size;
    if (type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER)
        describe_image(call, type, creation);
}

static void describe_block(const struct call *call, struct allocation *allocation)
{
    uint64_t flags = call_argument(call, ROLE_MEMORY_FLAGS);

    allocation->host = extent_of_range(range_at(call->result, allocation->size));
    allocation->has_atomics = flags & CL_MEM_SVM_ATOMICS;
    if (call_has_trait(call, TRAIT_DEVICE_ONLY))
        allocation->host_access = HOST_NEVER;
    else if (call->entry->result.type == TYPE_USM || (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER))
        allocation->host_access = HOST_SHARED_FINE;
    else
        allocation->host_access = HOST_SHARED_COARSE;
    /* Some SVM types let the host write to the block after all, so assume that it is written. */
    allocation->is_written =
        call->entry->result.type == TYPE_SVM && allocation->host_access == HOST_NEVER;
}

static struct extent given_memory(const struct call *call, const struct creation *creation)
{
    const cl_image_desc *shape = as_pointer(call_argument(call, ROLE_IMAGE_SHAPE));
    uint64_t start = call_argument(call, ROLE_SOURCE_POINTER);

    if (!creation->image.pixel)
        return extent_of_range(range_at(start, creation->size));
    return decode_host_box(
        start, &creation->image, creation->region,
        shape ? shape->image_row_pitch : call_argument(call, ROLE_SOURCE_ROW_PITCH),
        shape ? shape->image_slice_pitch : call_argument(call, ROLE_SOURCE_SLICE_PITCH));
}

static void describe_object(struct call *call, const struct creation *creation,
                            struct allocation *allocation)
{
    const cl_image_desc *shape = as_pointer(call_argument(call, ROLE_IMAGE_SHAPE));
    const cl_mem_properties *properties = as_pointer(call_argument(call, ROLE_PROPERTIES));
    uint64_t flags = call_argument(call, ROLE_MEMORY_FLAGS);

    allocation->is_written = !call_has_role(call, ROLE_MEMORY_FLAGS) ||
                             (flags & ~(uint64_t)PLAIN_FLAGS) || (properties && *properties) ||
                             call_has_role(call, ROLE_PART) ||
                             (shape && (shape->buffer || shape->num_mip_levels > 1));
    /* With an extension's flag, the host pointer may point to a descriptor instead of the data. */
    if (!call_argument(call, ROLE_SOURCE_POINTER) || (flags & EXTENSION_FLAGS))
        return;
    struct access *access = operation_add_access(&call->operation, NULL);
    if (!access)
        return;
    *access = (struct access){.kind = flags & CL_MEM_USE_HOST_PTR ? ACCESS_LENT : ACCESS_COPIED,
                              .reads = true,
                              .host = given_memory(call, creation)};
    if (access->kind == ACCESS_LENT) {
        allocation->host_access = HOST_LENT;
        allocation->host = access->host;
    }
}

static void place_in_parent(const struct call *call, struct view *view)
{
    const cl_image_desc *shape = as_pointer(call_argument(call, ROLE_IMAGE_SHAPE));
    const cl_buffer_region *part = as_pointer(call_argument(call, ROLE_PART));

    if (part)
        view->parent = memory_find((uintptr_t)call_argument(call, ROLE_HANDLE));
    else if (shape)
        view->parent = memory_find((uintptr_t)shape->buffer);
    if (!view->parent)
        return;
    /* Some drivers accept a sub-buffer that extends beyond the end of its parent. */
    struct range range = view_range(view->parent);
    if (part)
        range = range_intersection(range, range_at(range.start + part->origin, part->size));
    view->offset = range_is_empty(range) ? view_range(view->parent).end : range.start;
    view->size = range_size(range);
    view->is_read_only |= view->parent->is_read_only;
    view->is_write_only |= view->parent->is_write_only;
    if (shape && view->parent->image.pixel)
        view->image.row_pitch = view->parent->image.row_pitch;
    else if (shape && shape->image_row_pitch)
        view->image.row_pitch = shape->image_row_pitch;
    if (shape)
        view->image.slice_pitch = shape->image_slice_pitch;
}

/* An image need not use all of its buffer. */
static void trim_image(struct view *view, const struct creation *creation)
{
    struct extent pixels = decode_host_box(view->offset, &view->image, creation->region,
                                           view->image.row_pitch, view->image.slice_pitch);

    if (pixels.rows && range_size(extent_span(&pixels)) < view->size)
        view->size = range_size(extent_span(&pixels));
    view->image.is_inexact = view->parent->image.pixel && view->size != view->parent->size;
}

void decode_allocation(struct call *call, const struct creation *creation)
{
    const cl_image_desc *shape = as_pointer(call_argument(call, ROLE_IMAGE_SHAPE));
    uint64_t flags = call_argument(call, ROLE_MEMORY_FLAGS);
    struct allocation allocation = {
        .size = creation->size, .created = call->stack, .guard = call->operation.guard};
    struct view view = {.size = creation->size,
                        .image = creation->image,
                        .flags = flags,
                        .created = call->stack,
                        .is_read_only = flags & CL_MEM_READ_ONLY,
                        .is_write_only = flags & CL_MEM_WRITE_ONLY};

    if (is_shared_memory(call->entry->result.type)) {
        describe_block(call, &allocation);
    } else {
        place_in_parent(call, &view);
        if (view.parent && view.image.pixel)
            trim_image(&view, creation);
        view.image.is_inexact |= shape && shape->num_mip_levels > 1;
        describe_object(call, creation, &allocation);
    }
    call->operation.view = view_hold(
        memory_add((uintptr_t)call->result, &view, &allocation, (uintptr_t)call->arguments[0]));
}

static void free_block(struct operation *operation, struct view *block)
{
    struct access *access = operation_add_access(operation, block);

    operation->kind = OPERATION_FREE;
    if (access)
        access->kind = ACCESS_UNKNOWN;
    memory_release(block);
}

static void free_address(struct operation *operation, uint64_t address)
{
    struct view *block = memory_find_block(address);

    if (block && extent_span(&block->allocation->host).start == address)
        free_block(operation, block);
}

/* Destroying a context may free its blocks of shared memory. */
static void free_blocks_of(struct operation *operation, uintptr_t context)
{
    for (struct view *block = memory_block_of(context, NULL), *next; block; block = next) {
        next = memory_block_of(context, block);
        memory_release(block);
    }
    operation->kind = OPERATION_RELEASE;
}

void decode_release(struct call *call)
{
    struct operation *operation = &call->operation;
    struct handle handle = {entry_released_type(call_id(call)),
                            (uintptr_t)call_argument(call, ROLE_RELEASED)};
    unsigned list = call_position(call, ROLE_RELEASED_LIST);

    if (handle.type == TYPE_MEM) {
        operation->kind = OPERATION_RELEASE;
        operation->view = view_hold(memory_find(handle.value));
        operation->ended = operation->view ? memory_release(operation->view) : 0;
    } else if (handle.type == TYPE_CONTEXT && !objects_describe(handle).alive) {
        free_blocks_of(operation, handle.value);
    } else if (is_shared_memory(handle.type)) {
        free_address(operation, handle.value);
        for (size_t i = 0; list < call->entry->count && i < call_list_length(call, list); i++)
            free_address(operation, call_element(call, list, i));
    }
}
