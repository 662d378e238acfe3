/* SPDX-License-Identifier: MIT */
#include "tracker/opencl/explain.h"

#include "tracker/opencl/declarations.h"
#include "tracker/opencl/driver.h"
#include "tracker/state/objects.h"

#include <inttypes.h>

static const char *text_of(log_id text)
{
    return text ? log_content(text) : "(unknown)";
}

static const char *name_argument(const struct kernel_facts *kernel, uint32_t index)
{
    log_id name = signature_at(kernel->signature, index).name;

    return text_of(name ? log_printf("argument %u (%s) of kernel %s", index, text_of(name),
                                     text_of(kernel->name))
                        : log_printf("argument %u of kernel %s", index, text_of(kernel->name)));
}

static log_id explain_arguments(const struct call *call, uintptr_t handle)
{
    struct kernel_facts kernel = declarations_learn(&call->binding->loader, handle);
    const struct signature *signature = kernel.signature ? log_content(kernel.signature) : NULL;
    uint32_t index = (uint32_t)call_argument(call, ROLE_ARGUMENT_INDEX);
    uint64_t size = call_argument(call, ROLE_SIZE);
    unsigned expected = signature_at(kernel.signature, index).size;

    if (!signature)
        return 0;
    if (call->status == CL_INVALID_KERNEL_ARGS)
        return (index = kernels_first_unset(handle)) < signature->count
                   ? log_printf("%s was never set", name_argument(&kernel, index))
                   : 0;
    if (index >= signature->count && signature->count < MOST_DECLARATIONS)
        return log_printf("kernel %s has no argument %u, since it takes %u", text_of(kernel.name),
                          index, signature->count);
    if (expected && size != expected && call_has_role(call, ROLE_SIZE))
        return log_printf("%s takes %u bytes, not %" PRIu64, name_argument(&kernel, index),
                          expected, size);
    if (call->status == CL_INVALID_ARG_SIZE)
        return log_printf("%s does not take %" PRIu64 " bytes", name_argument(&kernel, index),
                          size);
    return log_printf("the value does not suit %s", name_argument(&kernel, index));
}

static size_t largest_group(const struct call *call)
{
    const struct loader *loader = &call->binding->loader;
    uintptr_t device = 0;
    size_t largest = 0;

    if (driver_ask(loader, ASK_QUEUE, (uintptr_t)call->arguments[0], CL_QUEUE_DEVICE, sizeof device,
                   &device))
        DRIVER(loader, ASK_WORK_GROUP, call_argument(call, ROLE_LAUNCHED), device,
               CL_KERNEL_WORK_GROUP_SIZE, sizeof largest, (uintptr_t)&largest, 0);
    return largest;
}

/* The lists of sizes are the offset, the global size and the local size. */
static log_id explain_group(const struct call *call)
{
    unsigned global = call_position(call, ROLE_WORK_SIZES) + 1;
    uint64_t dimensions = call_argument(call, ROLE_DIMENSIONS);
    size_t items = 1;

    if (!dimensions || dimensions > 3 || !call->arguments[global] || !call->arguments[global + 1])
        return 0;
    for (size_t i = 0; i < dimensions; i++)
        items *= call_element(call, global + 1, i);
    size_t largest = largest_group(call);
    if (largest && items > largest)
        return log_printf("the work-group has %zu items, and the kernel allows %zu on this device",
                          items, largest);
    for (size_t i = 0; i < dimensions; i++) {
        size_t whole = call_element(call, global, i);
        size_t part = call_element(call, global + 1, i);
        if (!part || whole % part)
            return log_printf(
                "in dimension %zu, the global size %zu is no multiple of the local size %zu", i,
                whole, part);
    }
    return 0;
}

static log_id explain_excess(uint64_t start, uint64_t size, uint64_t limit, const char *buffer)
{
    if (start <= limit && size <= limit - start)
        return 0;
    return log_printf("%" PRIu64 " bytes at offset %" PRIu64
                      " pass the end of the %s, which has %" PRIu64,
                      size, start, buffer, limit);
}

static uint64_t size_of_buffer(const struct call *call, enum role role)
{
    return objects_describe((struct handle){TYPE_MEM, (uintptr_t)call_argument(call, role)}).bytes;
}

static log_id explain_ranges(const struct call *call)
{
    const cl_buffer_region *part = as_pointer(call_argument(call, ROLE_PART));
    bool has_two = call_has_role(call, ROLE_SOURCE) && call_has_role(call, ROLE_TARGET);
    uint64_t size = call_argument(call, ROLE_SIZE);
    uint64_t limit;
    log_id text = 0;

    if (part && (limit = size_of_buffer(call, ROLE_HANDLE)))
        return explain_excess(part->origin, part->size, limit, "buffer");
    if (size && (limit = size_of_buffer(call, ROLE_SOURCE)))
        text = explain_excess(call_argument(call, ROLE_SOURCE_OFFSET), size, limit,
                              has_two ? "source" : "buffer");
    if (!text && size && (limit = size_of_buffer(call, ROLE_TARGET)))
        text = explain_excess(call_argument(call, ROLE_TARGET_OFFSET), size, limit,
                              has_two ? "destination" : "buffer");
    return text;
}

static log_id explain_region(const struct operation *operation)
{
    FOR_EACH_ACCESS(access, operation) {
        const struct view *view = access->view;
        uint64_t end = extent_span(&access->device).end;
        if (view && end > view_range(view).end)
            return log_printf("the region needs %" PRIu64 " bytes, and the %s has %" PRIu64,
                              end - view->offset, view->image.pixel ? "image" : "buffer",
                              view->size);
    }
    return 0;
}

static log_id explain_value(const struct call *call)
{
    bool is_command = entry_is_command(call_id(call));
    log_id text = explain_ranges(call);

    if (text)
        return text;
    if (call_has_role(call, ROLE_SIZE) && !call_argument(call, ROLE_SIZE))
        return log_printf("the size is 0");
    if (is_command &&
        ((call_has_role(call, ROLE_SOURCE_POINTER) && !call_argument(call, ROLE_SOURCE_POINTER)) ||
         (call_has_role(call, ROLE_TARGET_POINTER) && !call_argument(call, ROLE_TARGET_POINTER))))
        return log_printf("the pointer is NULL");
    return call->is_decoded && is_command ? explain_region(&call->operation) : 0;
}

log_id explain_failure(const struct call *call)
{
    uintptr_t launched = (uintptr_t)call_argument(call, ROLE_LAUNCHED);

    if (call_has_role(call, ROLE_ARGUMENT_INDEX) && call->status != CL_INVALID_KERNEL)
        return explain_arguments(call, (uintptr_t)call->arguments[0]);
    switch (call->status) {
    case CL_INVALID_KERNEL_ARGS:
        return launched ? explain_arguments(call, launched) : 0;
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_INVALID_WORK_ITEM_SIZE:
        return launched ? explain_group(call) : 0;
    case CL_INVALID_VALUE:
    case CL_INVALID_BUFFER_SIZE:
        return explain_value(call);
    default:
        return 0;
    }
}
