/* SPDX-License-Identifier: MIT */
/* The stages that account for calls that allocate device memory, use it, or run out of it. */
#include "tracker/opencl/driver.h"
#include "tracker/opencl/pools.h"
#include "tracker/opencl/stage.h"
#include "tracker/state/ledger.h"
#include "tracker/state/objects.h"

static uint64_t product(uint64_t a, uint64_t b)
{
    uint64_t result;

    return __builtin_mul_overflow(a, b ? b : 1, &result) ? UINT64_MAX : result;
}

static uint64_t size_of_pixel(const cl_image_format *format)
{
    static const uint8_t channel_sizes[] = {
        [CL_SNORM_INT16 - CL_SNORM_INT8] = 2,    [CL_UNORM_INT16 - CL_SNORM_INT8] = 2,
        [CL_SIGNED_INT16 - CL_SNORM_INT8] = 2,   [CL_SIGNED_INT32 - CL_SNORM_INT8] = 4,
        [CL_UNSIGNED_INT16 - CL_SNORM_INT8] = 2, [CL_UNSIGNED_INT32 - CL_SNORM_INT8] = 4,
        [CL_HALF_FLOAT - CL_SNORM_INT8] = 2,     [CL_FLOAT - CL_SNORM_INT8] = 4,
    };
    cl_channel_order order = format->image_channel_order;
    size_t type = format->image_channel_data_type - CL_SNORM_INT8;
    bool has_one = order == CL_R || order == CL_A || order == CL_INTENSITY ||
                   order == CL_LUMINANCE || order == CL_DEPTH;
    bool has_two = order == CL_RG || order == CL_RA;

    return product(has_one   ? 1
                   : has_two ? 2
                             : 4,
                   type < LENGTH(channel_sizes) ? channel_sizes[type] : 1);
}

/* The size that a failed call asked for, computed from its arguments as no object exists. */
static uint64_t size_asked_for(const struct call *call)
{
    const cl_image_format *format = as_pointer(call_argument(call, ROLE_IMAGE_FORMAT));
    const cl_image_desc *shape = as_pointer(call_argument(call, ROLE_IMAGE_SHAPE));
    const uint64_t *sides = &call->arguments[call_position(call, ROLE_IMAGE_FORMAT) + 1];

    if (call_id(call) == ENTRY_clCreatePipe)
        return product(call->arguments[2], call->arguments[3]);
    if (!format)
        return call_argument(call, ROLE_SIZE);
    if (!call_has_role(call, ROLE_IMAGE_SHAPE))
        return product(product(product(size_of_pixel(format), sides[0]), sides[1]),
                       call_id(call) == ENTRY_clCreateImage3D ? sides[2] : 1);
    if (!shape)
        return 0;
    cl_mem_object_type type = shape->image_type;
    bool is_array = type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    uint64_t size = product(size_of_pixel(format), shape->image_width);
    size = product(size, type < CL_MEM_OBJECT_IMAGE1D ? shape->image_height : 1);
    size = product(size, type == CL_MEM_OBJECT_IMAGE3D ? shape->image_depth : 1);
    return product(size, is_array ? shape->image_array_size : 1);
}

/* The object or block whose bytes the new object shares. Its value is 0 if there is none. */
static struct handle parent_of(const struct call *call)
{
    static const enum object_type blocks[] = {TYPE_SVM, TYPE_USM, TYPE_ARM_SVM};
    const cl_image_desc *shape = as_pointer(call_argument(call, ROLE_IMAGE_SHAPE));

    if (call_has_role(call, ROLE_PART))
        return (struct handle){TYPE_MEM, (uintptr_t)call->arguments[0]};
    for (size_t i = 0;
         i < LENGTH(blocks) && call_argument(call, ROLE_MEMORY_FLAGS) & CL_MEM_USE_HOST_PTR; i++) {
        struct handle block = {blocks[i], (uintptr_t)call_argument(call, ROLE_SOURCE_POINTER)};
        if (objects_describe(block).alive)
            return block;
    }
    return (struct handle){TYPE_MEM, shape ? (uintptr_t)shape->buffer : 0};
}

/*
 * Logs a request that exceeds the device's limits before the driver sees it, since the process may
 * die during the call, and some drivers grant such a request.
 */
static void begin_allocation(struct call *call)
{
    uint64_t size = call_argument(call, ROLE_SIZE);
    log_id id = pool_of_context((uintptr_t)call->arguments[0]);
    const struct track_pool *pool = id ? log_content(id) : NULL;

    ledger_note_pending(id, call->stack, size);
    if (pool && size && pool->capacity &&
        (size > pool->largest ||
         __atomic_load_n(&pool->bytes, __ATOMIC_RELAXED) + size > pool->capacity) &&
        !parent_of(call).value)
        ledger_note_shortage(id, (struct track_shortage){.stack = call->stack, .requested = size});
}

static void commit_allocation(struct call *call)
{
    struct handle handle = {call->entry->result.type, (uintptr_t)call->result};
    uintptr_t context = (uintptr_t)call->arguments[0];
    struct handle parent = parent_of(call);
    log_id pool = pool_of_context(context);

    ledger_note_pending(pool, 0, 0);
    if (parent.value) {
        objects_share_memory(handle, parent);
        return;
    }
    objects_charge(
        handle, ledger_holding(pool ? pool : pool_learn(call, context), call->stack, handle.type));
}

/*
 * Whether a failed clSVMAlloc() had valid arguments, and so failed for lack of memory. It returns
 * no status, and also fails for bad flags or a bad alignment.
 */
static bool is_valid_block(const struct call *call)
{
    uint64_t flags = call_argument(call, ROLE_MEMORY_FLAGS);
    uint64_t access = flags & ~(uint64_t)(CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS);
    uint64_t alignment = call->arguments[call->entry->count - 1];

    return (access <= CL_MEM_WRITE_ONLY || access == CL_MEM_READ_ONLY) &&
           (!(flags & CL_MEM_SVM_ATOMICS) || flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) &&
           alignment <= sizeof(cl_long16) && !(alignment & (alignment - 1)) &&
           pool_has_shared_memory(&call->binding->loader, (uintptr_t)call->arguments[0], flags);
}

static bool lacked_memory(const struct call *call)
{
    if (!call_has_role(call, ROLE_STATUS_OUT))
        return is_valid_block(call);
    return call->status == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
           call->status == CL_OUT_OF_RESOURCES || call->status == CL_OUT_OF_HOST_MEMORY ||
           call->status == CL_INVALID_BUFFER_SIZE || call->status == CL_INVALID_PIPE_SIZE ||
           call->status == CL_INVALID_IMAGE_SIZE;
}

static void abort_allocation(struct call *call)
{
    log_id pool = pool_of_context((uintptr_t)call->arguments[0]);
    uint64_t size =
        pool && lacked_memory(call) && !parent_of(call).value ? size_asked_for(call) : 0;

    ledger_note_pending(pool, 0, 0);
    /* CL_INVALID_IMAGE_SIZE may also mean that a dimension is 0 or too large. */
    if (size && (call->status != CL_INVALID_IMAGE_SIZE ||
                 size > ((const struct track_pool *)log_content(pool))->largest))
        ledger_note_shortage(pool, (struct track_shortage){size, call->stack, call->status, true});
}

/* Memory that another API made, or that the program imports, is not counted. */
static bool allocates(enum entry_id id)
{
    const struct entry_point *entry = &entry_points[id];

    return is_shared_memory(entry->result.type) || id == ENTRY_clCreatePipe ||
           (entry->result.type == TYPE_MEM && (entry->roles & ROLE_BIT(ROLE_MEMORY_FLAGS)));
}

const struct stage allocations_stage = {.roles = ROLE_BIT(ROLE_NEW),
                                        .wants = allocates,
                                        .begin = begin_allocation,
                                        .commit = commit_allocation,
                                        .abort = abort_allocation};

/* ---- Commands. kernels_stage runs later, and adds a launch's arguments to the demand. */

static void begin_command(struct call *call)
{
    ledger_demand =
        (struct demand){.stack = call->stack,
                        .is_recorded = call->entry->parameters[0].type == TYPE_COMMAND_BUFFER};
    for (unsigned i = 1; i < call->entry->count; i++) {
        if (call->entry->parameters[i].type != TYPE_MEM)
            continue;
        bool is_list = call->entry->parameters[i].role == ROLE_HANDLES;
        for (size_t at = 0, count = is_list ? call_list_length(call, i) : 1; at < count; at++)
            objects_use_memory(is_list ? call_element(call, i, at) : (uintptr_t)call->arguments[i]);
    }
}

static void end_command(struct call *call)
{
    (void)call;
    if (ledger_demand.bytes)
        ledger_note_pending(ledger_demand.pool, 0, 0);
}

/*
 * A driver may allocate a buffer only at its first use. NVIDIA's also says CL_OUT_OF_RESOURCES
 * after a kernel's wild access, so that status counts only when the device is nearly full.
 */
static void abort_command(struct call *call)
{
    const struct track_pool *pool = ledger_demand.pool ? log_content(ledger_demand.pool) : NULL;
    bool is_vague = call->status == CL_OUT_OF_RESOURCES || call->status == CL_OUT_OF_HOST_MEMORY;

    end_command(call);
    if (pool && (call->status == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                 (is_vague && pool->bytes > pool->capacity - pool->capacity / 8)))
        ledger_note_shortage(
            ledger_demand.pool,
            (struct track_shortage){ledger_demand.bytes, call->stack, call->status, true});
}

static bool is_command(enum entry_id id)
{
    return entry_is_command(id) || entry_points[id].parameters[0].type == TYPE_COMMAND_BUFFER;
}

const struct stage demands_stage = {.roles = ALL_ROLES,
                                    .wants = is_command,
                                    .begin = begin_command,
                                    .commit = end_command,
                                    .abort = abort_command};
