/* SPDX-License-Identifier: MIT */
/* Which operation a call is, and what it tells of queues, events and commands. */
#include "tracker/opencl/decode.h"

#include "tracker/base/mode.h"
#include "tracker/log/log.h"
#include "tracker/opencl/driver.h"
#include "tracker/state/kernels.h"
#include "tracker/state/objects.h"

#include <string.h>

static bool is_of_order(enum object_type type)
{
    return type == TYPE_EVENT || type == TYPE_QUEUE || type == TYPE_COMMAND_BUFFER;
}

static bool is_about_blocks(enum entry_id id)
{
    return is_shared_memory(entry_points[id].result.type) ||
           is_shared_memory(entry_released_type(id)) || entry_released_type(id) == TYPE_CONTEXT;
}

static bool is_about_order(enum entry_id id)
{
    const struct entry_point *entry = &entry_points[id];
    enum object_type made = entry->result.type;
    enum object_type subject = entry->parameters[0].type;

    if (entry->roles & (ROLE_BIT(ROLE_RELEASED) | ROLE_BIT(ROLE_RETAINED)))
        return subject == TYPE_MEM || (entry_released_type(id) && is_of_order(subject));
    return entry_is_command(id) || made == TYPE_MEM || is_of_order(made) || subject == TYPE_EVENT ||
           id == ENTRY_clWaitForEvents || (entry_traits[id] & TRAIT_FINISHES);
}

bool decode_is_needed(enum entry_id id)
{
    const uint64_t always =
        ROLE_BIT(ROLE_MAPPED) | ROLE_BIT(ROLE_UNMAPPED) | ROLE_BIT(ROLE_EVENT_STATUS);

    return !mode.is_lean || (entry_points[id].roles & always) || is_about_blocks(id) ||
           id == ENTRY_clCreateUserEvent || (mode.has_model && is_about_order(id));
}

/* ---- Before the call */

static enum operation_kind kind_of(const struct call *call)
{
    enum object_type made = call->entry->result.type;

    if (made == TYPE_MEM || is_shared_memory(made))
        return OPERATION_ALLOCATE;
    if (call_has_role(call, ROLE_MAPPED))
        return OPERATION_MAP;
    if (call_has_role(call, ROLE_UNMAPPED))
        return OPERATION_UNMAP;
    if (call_has_role(call, ROLE_LAUNCHED))
        return OPERATION_LAUNCH;
    return entry_is_command(call_id(call)) ? OPERATION_SUBMIT : OPERATION_OTHER;
}

void decode_prepare(struct call *call)
{
    uintptr_t kernel = (uintptr_t)call_argument(call, ROLE_LAUNCHED);
    struct kernel_facts facts = kernel ? kernels_facts(kernel) : (struct kernel_facts){0};

    call->operation = (struct operation){
        .kind = kind_of(call),
        .stack = call->stack,
        .kernel = facts.name,
        .signature = facts.signature,
        .values = call->arguments,
        .values_size = call->entry->count * sizeof *call->arguments,
        .each_input = decode_each_input,
    };
}

/* A command buffer that is given no queue runs in the one that it was made for. */
static uintptr_t queue_of(const struct call *call)
{
    if (!call_has_trait(call, TRAIT_REPLAYS))
        return (uintptr_t)call->arguments[0];
    unsigned list = call_position(call, ROLE_HANDLES);
    return call_list_length(call, list)
               ? call_element(call, list, 0)
               : order_queue_of_recording((uintptr_t)call_argument(call, ROLE_HANDLE));
}

static void begin_command(struct call *call)
{
    struct operation *operation = &call->operation;
    unsigned list = call_position(call, ROLE_WAIT_LIST);
    bool calls_program = call_argument(call, ROLE_FREE_CALLBACK) != 0;
    enum fence fence = call_has_trait(call, TRAIT_BARRIER)  ? FENCE_BARRIER
                       : call_has_trait(call, TRAIT_MARKER) ? FENCE_MARKER
                                                            : FENCE_NONE;

    operation->command =
        order_draft(queue_of(call), fence, as_pointer(call_argument(call, ROLE_WAIT_LIST)),
                    list < call->entry->count ? call_list_length(call, list) : 0);
    if (!operation->command)
        return;
    operation->command->awaits_host = calls_program || call_has_trait(call, TRAIT_AWAITS_HOST);
    operation->has_waited = call_argument(call, ROLE_BLOCKING) != 0;
    operation->bypasses_memcheck = order_queue_facts(queue_of(call)).bypasses_memcheck;
    operation->may_tell_host = calls_program || call_has_trait(call, TRAIT_TELLS_HOST);
    operation->may_touch_any_host = call_has_trait(call, TRAIT_RUNS_HOST_CODE | TRAIT_REPLAYS);
    if (call_has_trait(call, TRAIT_REPLAYS))
        operation->reach = REACH_EVERYTHING;
}

/* Models the call as a marker, which follows the commands that the queue had as the call began. */
static void draft_marker(struct call *call)
{
    call->operation.command = order_draft((uintptr_t)call->arguments[0], FENCE_MARKER, NULL, 0);
}

/* Runs before the call, since the driver may at once reuse the handle for another thread. */
static void begin_release(struct call *call)
{
    struct handle handle = {entry_released_type(call_id(call)),
                            (uintptr_t)call_argument(call, ROLE_RELEASED)};

    if (!is_of_order(handle.type)) {
        decode_release(call);
        call->operation.has_waited |= call_has_trait(call, TRAIT_AWAITS_USERS);
    } else if (objects_describe(handle).alive) {
        return;
    } else if (handle.type == TYPE_EVENT) {
        order_remove_event(handle.value);
    } else if (handle.type == TYPE_COMMAND_BUFFER) {
        order_set_queue_of_recording(handle.value, 0);
    } else {
        call->operation.kind = OPERATION_END_QUEUE;
        draft_marker(call);
        order_remove_queue(handle.value);
    }
}

/* Runs before the call, during which the driver may already start the waiting commands. */
static void set_user_event(const struct call *call)
{
    int32_t status = (int32_t)call_argument(call, ROLE_EVENT_STATUS);

    if (status > CL_COMPLETE)
        return;
    order_set_user_event((uintptr_t)call->arguments[0], status != CL_COMPLETE);
    if (!mode.has_model)
        order_remove_event((uintptr_t)call->arguments[0]);
}

static struct map *unmapped_by(const struct call *call)
{
    bool is_of_buffer = call->entry->parameters[1].type == TYPE_MEM;

    return memory_find_map(is_of_buffer ? (uintptr_t)call->arguments[1] : 0,
                           call_argument(call, ROLE_UNMAPPED));
}

void decode_begin(struct call *call)
{
    if (mode.has_model && entry_is_command(call_id(call)))
        begin_command(call);
    if (call_has_role(call, ROLE_RELEASED) || call_has_role(call, ROLE_RELEASED_LIST))
        begin_release(call);
    else if (call_has_role(call, ROLE_RETAINED) && call->entry->parameters[0].type == TYPE_MEM)
        call->operation.view = view_hold(memory_find((uintptr_t)call->arguments[0]));
    else if (call_has_role(call, ROLE_EVENT_STATUS))
        set_user_event(call);
    else if (call_has_trait(call, TRAIT_FINISHES))
        draft_marker(call);
    else if (mode.has_model && call->operation.kind != OPERATION_ALLOCATE)
        decode_accesses(call);
    if (call->operation.kind == OPERATION_UNMAP)
        call->operation.map = unmapped_by(call);
}

/* ---- After the call */

/*
 * Whether a device of the context may write host memory unseen by Memcheck. Memcheck sees every
 * write of a CPU device, including a simulator.
 */
static bool has_hidden_device(const struct loader *loader, uintptr_t context)
{
    uintptr_t devices[MOST_DEVICES] = {0};
    bool bypasses_memcheck =
        !driver_ask(loader, ASK_CONTEXT, context, CL_CONTEXT_DEVICES, sizeof devices, devices);

    for (size_t i = 0; i < MOST_DEVICES && devices[i]; i++) {
        cl_device_type type = 0;
        driver_ask(loader, ASK_DEVICE, devices[i], CL_DEVICE_TYPE, sizeof type, &type);
        bypasses_memcheck |= !(type & CL_DEVICE_TYPE_CPU);
    }
    return bypasses_memcheck;
}

__attribute__((noinline)) static struct queue_facts ask_of_queue(const struct call *call)
{
    const cl_queue_properties *list = as_pointer(call_argument(call, ROLE_PROPERTIES));
    uint64_t flags = call_argument(call, ROLE_QUEUE_FLAGS);

    for (; list && *list; list += 2)
        if (*list == CL_QUEUE_PROPERTIES)
            flags = list[1];
    return (struct queue_facts){
        (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0,
        mode.is_lean || has_hidden_device(&call->binding->loader, (uintptr_t)call->arguments[0]),
        call->stack};
}

void decode_ask(const struct call *call, struct creation *creation)
{
    if (call->succeeded && call->entry->result.type == TYPE_QUEUE)
        creation->queue = ask_of_queue(call);
    else if (call->succeeded && call->operation.kind == OPERATION_ALLOCATE)
        decode_ask_of_memory(call, creation);
}

static void add_map(struct call *call)
{
    struct operation *operation = &call->operation;
    struct extent host = decode_mapped(call);
    struct view *view = operation->access_count ? operation->accesses[0].view : NULL;
    struct access *access = operation->access_count ? operation_add_access(operation, NULL) : NULL;

    if (access)
        *access = (struct access){.writes = true, .host = host};
    operation->mapped_bytes = call_argument(call, ROLE_SIZE);
    operation->map = memory_map_region((uintptr_t)call_argument(call, ROLE_SOURCE), view, &host);
}

static void end_command(struct call *call)
{
    struct operation *operation = &call->operation;
    struct command *command = operation->command;

    if (!call->succeeded) {
        order_cancel(command);
        return;
    }
    if (call_programs_event(call))
        order_add_event(call_programs_event(call), command);
    if (operation->has_waited)
        order_reach(command, LEVEL_OVER);
    else
        order_submit(command);
}

static void learn_status(uintptr_t event, int32_t status)
{
    struct command *command = order_command_of(event);

    if (command && status <= CL_COMPLETE)
        order_reach(command, LEVEL_OVER);
    else if (command && status == CL_RUNNING)
        order_learn_start(command);
}

/* A wait that fails because a command failed has still waited. Any other error means it has not. */
static void learn_from_wait(struct call *call)
{
    call->operation.has_waited = true;
    if (!call->succeeded && call->status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        return;
    unsigned list = call_position(call, ROLE_WAIT_LIST);
    for (size_t i = 0, count = call_list_length(call, list); i < count; i++)
        learn_status(call_element(call, list, i), CL_COMPLETE);
}

static void learn_from_query(const struct call *call)
{
    const void *answer = as_pointer(call_argument(call, ROLE_ANSWER));
    int32_t status = CL_COMPLETE;

    if (!call_has_trait(call, TRAIT_PROFILES)) {
        if (!answer || call_argument(call, ROLE_PROPERTY) != CL_EVENT_COMMAND_EXECUTION_STATUS)
            return;
        memcpy(&status, answer, sizeof status);
    }
    learn_status((uintptr_t)call->arguments[0], status);
}

static void end_success(struct call *call, const struct creation *creation)
{
    enum object_type made = call->entry->result.type;
    enum object_type subject = call->entry->parameters[0].type;

    if (call->operation.kind == OPERATION_ALLOCATE)
        decode_allocation(call, creation);
    else if (call->operation.kind == OPERATION_MAP)
        add_map(call);
    else if (made == TYPE_QUEUE)
        order_add_queue((uintptr_t)call->result, creation->queue);
    else if (call_id(call) == ENTRY_clCreateUserEvent)
        order_add_user_event((uintptr_t)call->result);
    else if (made == TYPE_COMMAND_BUFFER && call_argument(call, ROLE_HANDLES))
        order_set_queue_of_recording((uintptr_t)call->result,
                                     call_element(call, call_position(call, ROLE_HANDLES), 0));
    else if (call_has_role(call, ROLE_RETAINED) && call->operation.view)
        memory_retain(call->operation.view);
    else if (call_has_trait(call, TRAIT_AWAITS_USERS) && call->operation.access_count)
        view_learn_idle(call->operation.accesses[0].view);
    else if (subject == TYPE_EVENT && call_has_role(call, ROLE_ANSWER))
        learn_from_query(call);
}

void decode_end(struct call *call, const struct creation *creation)
{
    struct operation *operation = &call->operation;

    operation->has_succeeded = call->succeeded;
    if (operation->kind == OPERATION_UNMAP)
        operation->map = unmapped_by(call);
    if (call->succeeded)
        end_success(call, creation);
    if (operation->command && entry_is_command(call_id(call))) {
        end_command(call);
    } else if (operation->command && call_has_trait(call, TRAIT_FINISHES)) {
        operation->has_waited = true;
        order_reach(operation->command, LEVEL_OVER);
    } else if (call_id(call) == ENTRY_clWaitForEvents) {
        learn_from_wait(call);
    }
}

void decode_finish(struct call *call)
{
    struct operation *operation = &call->operation;

    if (operation->kind == OPERATION_UNMAP && operation->has_succeeded && operation->map)
        memory_unmap(operation->map);
    FOR_EACH_ACCESS(access, operation)
        if (access->view && access->view->references && operation->command &&
            operation->command->progress != COMMAND_OVER)
            view_add_use(access->view, operation->command);
    operation_clear(operation);
}
