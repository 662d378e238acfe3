/* SPDX-License-Identifier: MIT */
/* Which bytes a command reads and writes. Its arguments may be ones that the driver will refuse. */
#include "tracker/base/key.h"
#include "tracker/base/mode.h"
#include "tracker/opencl/decode.h"
#include "tracker/shadow/marks.h"
#include "tracker/state/kernels.h"

#include <CL/cl.h>

/* A fill's colour has four channels, except for a depth image. */
#define CHANNELS 4

/* Turns a ROLE_SOURCE_* role into the matching role of `side`: ROLE_SOURCE or ROLE_TARGET. */
#define OF_SIDE(side, source_role) ((enum role)((side) + (source_role)-ROLE_SOURCE))

static const struct image_layout no_image;

/* Reads an origin or a region. A NULL or absent array gives zeros. */
static void read_triple(const struct call *call, enum role role, uint64_t triple[3])
{
    for (size_t i = 0; i < 3; i++)
        triple[i] =
            call_argument(call, role) ? call_element(call, call_position(call, role), i) : 0;
}

/*
 * Converts an origin or a region from pixels to bytes. A 1D image array gives its layer where other
 * images give their row, so the layer moves to the third place and `neutral` replaces it.
 */
static void scale(const struct image_layout *image, uint64_t triple[3], uint64_t neutral)
{
    if (image->pixel && __builtin_mul_overflow(triple[0], image->pixel, &triple[0]))
        triple[0] = RANGE_LIMIT;
    if (image->is_array_of_lines) {
        triple[2] = triple[1];
        triple[1] = neutral;
    }
}

struct extent decode_host_box(uint64_t base, const struct image_layout *image,
                              const uint64_t region[3], uint64_t row_pitch, uint64_t slice_pitch)
{
    uint64_t bytes[3] = {region[0], region[1], region[2]};

    scale(image, bytes, 1);
    return extent_of_box(base, (const uint64_t[3]){0}, bytes, row_pitch, slice_pitch);
}

static struct view *view_of(const struct call *call, enum role side)
{
    return memory_find((uintptr_t)call_argument(call, side));
}

/* The layout of the call's source or target image, whose pixels the call's region counts. */
static const struct image_layout *image_in(const struct call *call)
{
    const struct view *source = view_of(call, ROLE_SOURCE);
    const struct view *target = view_of(call, ROLE_TARGET);

    if (source && source->image.pixel)
        return &source->image;
    return target ? &target->image : &no_image;
}

/* The bytes that the call touches on one side. `own` is that side's layout, if it is an image. */
static struct extent extent_of_side(const struct call *call, enum role side, uint64_t base,
                                    const struct image_layout *own)
{
    uint64_t row_pitch = call_argument(call, OF_SIDE(side, ROLE_SOURCE_ROW_PITCH));
    uint64_t slice_pitch = call_argument(call, OF_SIDE(side, ROLE_SOURCE_SLICE_PITCH));
    uint64_t offset = call_argument(call, OF_SIDE(side, ROLE_SOURCE_OFFSET));
    uint64_t region[3];
    uint64_t origin[3];

    if (offset >= RANGE_LIMIT)
        return (struct extent){0};
    if (!call_has_role(call, ROLE_REGION))
        return extent_of_range(range_at(base + offset, call_argument(call, ROLE_SIZE)));
    read_triple(call, ROLE_REGION, region);
    read_triple(call, OF_SIDE(side, ROLE_SOURCE_ORIGIN), origin);
    scale(own->pixel ? own : image_in(call), region, 1);
    scale(own, origin, 0);
    return extent_of_box(base + offset, origin, region, own->pixel ? own->row_pitch : row_pitch,
                         own->pixel ? own->slice_pitch : slice_pitch);
}

static bool is_hosts_now(const struct view *block, uint64_t address)
{
    return block->allocation->host_access == HOST_SHARED_FINE ||
           memory_next_map(NULL, range_at(address, 1));
}

static struct access *add_pointer(struct call *call, struct extent host)
{
    struct range span = extent_span(&host);
    struct view *block = memory_find_block(span.start);
    /* If no memory object takes part, the pointer may be a device pointer from another API. */
    bool may_be_foreign = !call_has_role(call, ROLE_SOURCE) && !call_has_role(call, ROLE_TARGET);

    if (range_is_empty(span) ||
        (!block && may_be_foreign && mode.under_valgrind && !marks_is_live(span.start)))
        return NULL;
    struct access *access = operation_add_access(&call->operation, block);
    if (access && (!block || is_hosts_now(block, span.start)))
        access->host = host;
    if (access && block) {
        access->device = host;
        access->device.flipped_start = ~(span.start - extent_span(&block->allocation->host).start);
    }
    return access;
}

static struct access *add_side(struct call *call, enum role side)
{
    struct view *view = view_of(call, side);
    uint64_t pointer = call_argument(call, OF_SIDE(side, ROLE_SOURCE_POINTER));
    struct access *access = view ? operation_add_access(&call->operation, view) : NULL;

    if (access)
        access->device = extent_of_side(call, side, view->offset, &view->image);
    else if (pointer && pointer < RANGE_LIMIT)
        access = add_pointer(call, extent_of_side(call, side, pointer, &no_image));
    if (access) {
        access->reads = side == ROLE_SOURCE;
        access->writes = side == ROLE_TARGET;
    }
    return access;
}

static struct access *add_unknown(struct operation *operation, struct view *view, uint32_t argument,
                                  bool writes)
{
    struct access *access = view ? operation_add_access(operation, view) : NULL;

    if (access)
        *access = (struct access){.kind = ACCESS_UNKNOWN,
                                  .reads = true,
                                  .writes = writes,
                                  .argument = argument,
                                  .view = view,
                                  .device = extent_of_range(view_range(view))};
    return access;
}

static void add_copied(struct call *call, uint64_t start, uint64_t size)
{
    struct access *access = start ? operation_add_access(&call->operation, NULL) : NULL;

    if (access)
        *access = (struct access){
            .kind = ACCESS_COPIED, .reads = true, .host = extent_of_range(range_at(start, size))};
}

static void add_values(struct call *call)
{
    unsigned pattern = call_position(call, ROLE_PATTERN);
    const struct view *filled = view_of(call, ROLE_TARGET);

    if (pattern < call->entry->count)
        add_copied(call, call->arguments[pattern], call->arguments[pattern + 1]);
    add_copied(call, call_argument(call, ROLE_COLOUR),
               sizeof(cl_float) * (filled && !filled->image.is_depth ? CHANNELS : 1));
}

static enum direction direction_of(const struct operation *operation, const struct access *access)
{
    enum direction declared = signature_at(operation->signature, access->argument).direction;

    if (declared == DIRECTION_IN || access->view->is_read_only)
        return DIRECTION_IN;
    return access->view->is_write_only ? DIRECTION_OUT : declared;
}

static void add_arguments(struct operation *operation, uintptr_t kernel)
{
    for (struct kernel_argument each = {0}; kernels_next_argument(kernel, &each); each.index++) {
        if (signature_at(operation->signature, each.index).direction == DIRECTION_NONE)
            continue;
        struct view *view =
            each.is_pointer ? memory_find_block(each.value) : memory_find(each.value);
        struct access *access = add_unknown(operation, view, each.index, true);
        if (access && (access->direction = direction_of(operation, access)) == DIRECTION_OUT)
            operation->scalars = kernels_digest(kernel);
        if (access && each.is_pointer)
            access->pointed_at = each.value - extent_span(&view->allocation->host).start;
        operation->may_touch_any_host |= each.is_pointer && !view;
        if (view && view->allocation->has_atomics && operation->command)
            operation->command->awaits_host = operation->may_tell_host = true;
    }
    if (kernels_facts(kernel).reaches_blocks) {
        operation->reach = REACH_BLOCKS;
        operation->may_touch_any_host = true;
    }
}

/* Adds the memory objects that entry_points.def marks as neither source nor target. */
static void add_others(struct call *call)
{
    bool writes = !call_has_trait(call, TRAIT_MIGRATES) && !call_has_role(call, ROLE_UNMAPPED);

    for (unsigned i = 0; i < call->entry->count; i++) {
        struct parameter parameter = call->entry->parameters[i];
        if (parameter.type == TYPE_MEM && parameter.role == ROLE_HANDLE)
            add_unknown(&call->operation, memory_find((uintptr_t)call->arguments[i]), 0, writes);
        if (parameter.type != TYPE_MEM || parameter.role != ROLE_HANDLES)
            continue;
        for (uint32_t at = 0; at < call_list_length(call, i); at++)
            add_unknown(&call->operation, memory_find(call_element(call, i, at)), at, writes);
    }
}

static void add_mapped(struct call *call)
{
    uint64_t flags = call_argument(call, ROLE_MAP_FLAGS);
    uint64_t pointer = call_argument(call, ROLE_MAPPED);
    struct access *access = NULL;

    if (!pointer)
        access = add_side(call, ROLE_SOURCE);
    else if (memory_find_block(pointer))
        access =
            add_pointer(call, extent_of_range(range_at(pointer, call_argument(call, ROLE_SIZE))));
    if (!access)
        return;
    access->host = (struct extent){0};
    access->reads = (flags & CL_MAP_READ) || !flags;
    access->writes = flags != CL_MAP_READ;
}

/* A hash of a launch's global offset and global size, which are its first two lists of sizes. */
static uint64_t shape_of(const struct call *call)
{
    unsigned position = call_position(call, ROLE_WORK_SIZES);
    uint64_t dimensions = call_argument(call, ROLE_DIMENSIONS);
    uint64_t key = 0;

    for (size_t i = 0; dimensions <= 3 && i < dimensions; i++)
        for (unsigned list = position; list < position + 2; list++)
            key = key_add(key, call->arguments[list] ? call_element(call, list, i) : 0);
    return key;
}

void decode_accesses(struct call *call)
{
    struct operation *operation = &call->operation;

    if (operation->kind == OPERATION_MAP) {
        add_mapped(call);
    } else if (operation->kind == OPERATION_LAUNCH) {
        add_arguments(operation, (uintptr_t)call_argument(call, ROLE_LAUNCHED));
        operation->shape = shape_of(call);
    } else if (operation->command) {
        add_side(call, ROLE_SOURCE);
        add_side(call, ROLE_TARGET);
        add_others(call);
        add_values(call);
    } else if (call_id(call) == ENTRY_clCommandNDRangeKernelKHR) {
        for (unsigned i = 0; i < call->entry->count; i++)
            if (call->entry->parameters[i].type == TYPE_KERNEL)
                add_arguments(operation, (uintptr_t)call->arguments[i]);
    } else if (mode.shadowed) {
        add_copied(call, call_argument(call, ROLE_ARGUMENT), call_argument(call, ROLE_SIZE));
    }
}

static uint64_t pitch_out(const struct call *call, unsigned index)
{
    unsigned position = call_position(call, ROLE_PITCHES_OUT) + index;

    return call->arguments[position] ? call_element(call, position, 0) : 0;
}

struct extent decode_mapped(const struct call *call)
{
    uint64_t start =
        call->entry->result.role == ROLE_MAPPED ? call->result : call_argument(call, ROLE_MAPPED);
    const struct view *view = view_of(call, ROLE_SOURCE);
    uint64_t size = call_argument(call, ROLE_SIZE);
    uint64_t region[3];

    /* For an image that the tracker does not know, only the first byte is surely mapped. */
    if (!view || !call_has_role(call, ROLE_REGION))
        return extent_of_range(range_at(start, size ? size : 1));
    read_triple(call, ROLE_REGION, region);
    return decode_host_box(start, &view->image, region, pitch_out(call, 0), pitch_out(call, 1));
}
