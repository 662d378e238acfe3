/* SPDX-License-Identifier: MIT */
/* The stages that record the objects that a call creates. */
#include "tracker/base/mode.h"
#include "tracker/opencl/driver.h"
#include "tracker/opencl/stage.h"
#include "tracker/state/objects.h"

#include <CL/cl.h>

static uint8_t deferred_traits(uint64_t flags)
{
    if (flags & (CL_MEM_USE_HOST_PTR | ~(uint64_t)(2 * CL_MEM_HOST_NO_ACCESS - 1)))
        return 0;
    return DEFERRED | (flags & CL_MEM_READ_ONLY ? DEFERRED_READ_ONLY : 0) |
           (flags & CL_MEM_WRITE_ONLY ? DEFERRED_WRITE_ONLY : 0) |
           (flags & CL_MEM_COPY_HOST_PTR ? DEFERRED_WRITTEN : 0);
}

static void defer(struct call *call)
{
    call->deferred = deferred_traits(call_argument(call, ROLE_MEMORY_FLAGS));
}

static void create_deferred(struct call *call)
{
    objects_create_deferred((struct handle){TYPE_MEM, (uintptr_t)call->result},
                            call_argument(call, ROLE_SIZE), call->stack, call->deferred);
}

static bool may_defer(enum entry_id id)
{
    return mode.is_lean && id == ENTRY_clCreateBuffer;
}

const struct stage deferrals_stage = {
    .roles = ROLE_BIT(ROLE_NEW), .wants = may_defer, .begin = defer, .commit = create_deferred};

static void begin(struct call *call)
{
    unsigned count_at = call_position(call, ROLE_COUNT_OUT);

    /*
     * Find out how many objects are created. If the list is NULL too, leave the count NULL, since
     * the call may then be required to fail.
     */
    if (count_at < call->entry->count && !call->arguments[count_at] &&
        call_argument(call, ROLE_NEW_LIST)) {
        call->count_out = 0;
        call->arguments[count_at] = (uintptr_t)&call->count_out;
    }
}

static void create_result(struct call *call)
{
    struct handle handle = {call->entry->result.type, (uintptr_t)call->result};
    size_t bytes = (size_t)call_argument(call, ROLE_SIZE);

    if (call->is_counted)
        return;
    if (!bytes && handle.type == TYPE_MEM)
        driver_ask(&call->binding->loader, ASK_MEM, handle.value, CL_MEM_SIZE, sizeof bytes,
                   &bytes);
    objects_create(handle, bytes, call->stack);
}

static void create_elements(const struct call *call, unsigned position, size_t count)
{
    for (size_t i = 0; i < count; i++)
        objects_create((struct handle){call->entry->parameters[position].type,
                                       call_element(call, position, i)},
                       0, call->stack);
}

static void commit(struct call *call)
{
    if (call->entry->result.role == ROLE_NEW)
        create_result(call);
    if (call_programs_event(call))
        create_elements(call, call_position(call, ROLE_NEW_OUT), 1);
    if (call_argument(call, ROLE_NEW_LIST)) {
        unsigned position = call_position(call, ROLE_NEW_LIST);
        size_t room = call_list_length(call, position);
        size_t made = *(const uint32_t *)as_pointer(call_argument(call, ROLE_COUNT_OUT));
        create_elements(call, position, made < room ? made : room);
    }
}

static bool wants(enum entry_id id)
{
    return !may_defer(id);
}

const struct stage creations_stage = {
    .roles = ROLE_BIT(ROLE_NEW) | ROLE_BIT(ROLE_NEW_OUT) | ROLE_BIT(ROLE_NEW_LIST),
    .wants = wants,
    .begin = begin,
    .commit = commit,
};
