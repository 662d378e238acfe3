/* SPDX-License-Identifier: MIT */
#include "tracker/change/guard/create.h"

#include "tracker/base/memory.h"
#include "tracker/base/mode.h"
#include "tracker/change/guard/buffer.h"
#include "tracker/change/guard/pinned.h"
#include "tracker/log/log.h"

#include <string.h>
#include <sys/mman.h>

/* The parameters that every call that makes a buffer ends with. */
enum { FLAGS, SIZE, SOURCE, STATUS_OUT, TAIL };

/* What holds for all the devices of a context. */
struct devices {
    size_t count;
    uintptr_t first;
    bool are_the_host;
    cl_ulong largest_buffer;
    cl_uint alignment_bits;
};

static uint64_t *tail_of(struct request *request)
{
    return request->arguments + request->call->entry->count - TAIL;
}

static void add_device(const struct loader *loader, uintptr_t device, struct devices *all)
{
    cl_device_type type = 0;
    cl_device_exec_capabilities runs = 0;
    cl_bool unified = CL_FALSE;
    cl_ulong largest = 0;
    cl_uint bits = 0;

    driver_ask(loader, ASK_DEVICE, device, CL_DEVICE_TYPE, sizeof type, &type);
    driver_ask(loader, ASK_DEVICE, device, CL_DEVICE_EXECUTION_CAPABILITIES, sizeof runs, &runs);
    driver_ask(loader, ASK_DEVICE, device, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified);
    driver_ask(loader, ASK_DEVICE, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest);
    driver_ask(loader, ASK_DEVICE, device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof bits, &bits);
    /* A simulator claims every device type, and its kernels have their own address space. */
    all->are_the_host &= (type & ~(cl_device_type)CL_DEVICE_TYPE_DEFAULT) == CL_DEVICE_TYPE_CPU &&
                         (runs & CL_EXEC_NATIVE_KERNEL) && unified;
    if (all->largest_buffer > largest)
        all->largest_buffer = largest;
    if (all->alignment_bits < bits)
        all->alignment_bits = bits;
}

static struct devices devices_of(const struct loader *loader, uintptr_t context)
{
    struct devices all = {.are_the_host = true, .largest_buffer = CL_ULONG_MAX};
    uintptr_t devices[MOST_DEVICES] = {0};

    if (context)
        driver_ask(loader, ASK_CONTEXT, context, CL_CONTEXT_DEVICES, sizeof devices, devices);
    while (all.count < MOST_DEVICES && devices[all.count])
        add_device(loader, devices[all.count++], &all);
    all.first = devices[0];
    return all;
}

static bool has_several(cl_mem_flags flags)
{
    return (flags & (flags - 1)) != 0;
}

/*
 * Why the buffer cannot be guarded, or NULL. An invalid call is left unchanged, so that the driver
 * refuses it once and in its own way.
 */
static const char *obstacle(const struct request *request, const uint64_t *tail,
                            const struct devices *devices)
{
    const cl_mem_properties *properties =
        tail > request->arguments + 1 ? as_pointer(request->arguments[1]) : NULL;
    cl_mem_flags flags = tail[FLAGS];
    size_t margins = devices->are_the_host ? 0 : 2 * WIDE_MARGIN;

    if (flags & CL_MEM_USE_HOST_PTR)
        return "it uses the program's own memory";
    if ((flags & ~(cl_mem_flags)(DEVICE_ACCESS | HOST_ACCESS | HOST_MEMORY)) ||
        (properties && *properties))
        return "it has an extension's flags or properties";
    if (!tail[SIZE] || has_several(flags & DEVICE_ACCESS) || has_several(flags & HOST_ACCESS) ||
        !(flags & CL_MEM_COPY_HOST_PTR) != !tail[SOURCE])
        return "its arguments are not valid";
    if (!devices->count || devices->alignment_bits > 8 * WIDE_MARGIN)
        return "the devices of its context are not suitable";
    if (tail[SIZE] > devices->largest_buffer || devices->largest_buffer - tail[SIZE] < margins)
        return "it would be larger than the device allows";
    return NULL;
}

static void on_destruction(uintptr_t handle, struct buffer *buffer)
{
    (void)handle;
    mode_set_quiet(true);
    buffer_drop(buffer);
    mode_set_quiet(false);
}

static uintptr_t lend_memory(struct request request, struct buffer *buffer)
{
    uint64_t *tail = tail_of(&request);

    if (!buffer_map(buffer))
        return 0;
    if (tail[SOURCE])
        memcpy(buffer->memory, as_pointer(tail[SOURCE]), buffer->size);
    tail[FLAGS] = buffer->flags ? buffer->flags & ~(cl_mem_flags)HOST_MEMORY : CL_MEM_READ_WRITE;
    tail[FLAGS] |= CL_MEM_USE_HOST_PTR;
    tail[SOURCE] = (uintptr_t)buffer->memory;

    uintptr_t handle = (uintptr_t)driver_forward(&request);
    if (handle) {
        /* Destructor callbacks run in reverse order, so the program's all run before this one. */
        buffer_hold(buffer);
        DRIVER(request.loader, ASK_ON_DESTRUCTION, handle, (uintptr_t)on_destruction,
               (uintptr_t)buffer);
    }
    return handle;
}

static uintptr_t create_whole(struct request request, const struct buffer *buffer)
{
    uint64_t *tail = tail_of(&request);
    size_t size = buffer->size + 2 * buffer->margin;
    unsigned char *content = tail[SOURCE] ? memory_map(size) : NULL;

    if (tail[SOURCE] && !content)
        return 0;
    /* Commands poison the margins later, since a driver might not copy them to the device. */
    if (content)
        memcpy(content + buffer->margin, as_pointer(tail[SOURCE]), buffer->size);
    tail[FLAGS] &= ~(cl_mem_flags)HOST_ACCESS;
    tail[SIZE] = size;
    tail[SOURCE] = (uintptr_t)content;

    uintptr_t whole = (uintptr_t)driver_forward(&request);
    if (content)
        munmap(content, size);
    return whole;
}

static uintptr_t embed(const struct request *request, struct buffer *buffer)
{
    uintptr_t whole = create_whole(*request, buffer);
    cl_buffer_region middle = {buffer->margin, buffer->size};

    if (!whole)
        return 0;
    buffer->flipped_whole = ~whole;
    return (uintptr_t)DRIVER(request->loader, ASK_SUB_BUFFER, whole,
                             buffer->flags & (DEVICE_ACCESS | HOST_ACCESS),
                             CL_BUFFER_CREATE_TYPE_REGION, (uintptr_t)&middle, 0);
}

uint64_t create_context(const struct request *request)
{
    uintptr_t context = (uintptr_t)driver_forward(request);
    struct devices devices = devices_of(request->loader, context);

    if (devices.count == 1 && !devices.are_the_host)
        pinned_open(request->loader, context, devices.first);
    return context;
}

uint64_t create_unguarded(const struct request *request, const char *reason)
{
    uint64_t result = driver_forward(request);

    if (result)
        log_count(buffer_unguarded(request->call->stack, reason), 1, 0);
    return result;
}

uint64_t create_buffer(const struct request *request)
{
    const uint64_t *tail = request->arguments + request->call->entry->count - TAIL;
    struct devices devices = devices_of(request->loader, (uintptr_t)request->arguments[0]);
    const char *reason = obstacle(request, tail, &devices);

    if (reason)
        return create_unguarded(request, reason);
    struct buffer *buffer =
        buffer_new(&(struct buffer){.loader = request->loader,
                                    .size = (size_t)tail[SIZE],
                                    .flags = tail[FLAGS],
                                    .flipped_context = ~(uintptr_t)request->arguments[0],
                                    .created = request->call->stack,
                                    .may_migrate = !devices.are_the_host && devices.count > 1},
                   devices.alignment_bits / 8);
    if (!buffer)
        return create_unguarded(request, "it could not be made with margins");

    uintptr_t handle =
        devices.are_the_host ? lend_memory(*request, buffer) : embed(request, buffer);
    if (!handle) {
        if (buffer->flipped_whole)
            DRIVER(request->loader, ASK_RELEASE_MEM, ~buffer->flipped_whole);
        buffer_drop(buffer);
        return create_unguarded(request, "it could not be made with margins");
    }
    if (buffer->margin < WIDE_MARGIN)
        log_count(buffer_unguarded(buffer->created,
                                   "among so many live buffers, its margins are only narrow"),
                  1, 0);
    request->call->operation.guard = buffer;
    return handle;
}
