/* SPDX-License-Identifier: MIT */
/* The handles that a call uses, retains and releases. */
#include "tracker/opencl/stage.h"
#include "tracker/state/objects.h"

static struct handle handle_at(const struct call *call, unsigned position)
{
    return (struct handle){call->entry->parameters[position].type,
                           (uintptr_t)call->arguments[position]};
}

static struct handle element_at(const struct call *call, unsigned position, size_t index)
{
    return (struct handle){call->entry->parameters[position].type,
                           call_element(call, position, index)};
}

static size_t released_length(const struct call *call, unsigned position)
{
    return call_argument(call, ROLE_FREE_CALLBACK) ? 0 : call_list_length(call, position);
}

/* Only its size tells whether a kernel argument may be a handle, so try each possible type. */
static void use_kernel_argument(const struct call *call, unsigned position)
{
    static const enum object_type types[] = {TYPE_MEM, TYPE_SAMPLER};

    if (call->arguments[position] && call_argument(call, ROLE_SIZE) == sizeof(void *))
        for (size_t i = 0; i < LENGTH(types); i++)
            objects_use((struct handle){types[i], call_element(call, position, 0)}, call->stack);
}

static void release(struct call *call, unsigned position)
{
    struct release release = objects_release(handle_at(call, position), call->stack);

    call->must_confirm_release = release.must_confirm;
    call->deferred = release.is_deferred ? DEFERRED : 0;
}

static void begin_parameter(struct call *call, unsigned position)
{
    switch (call->entry->parameters[position].role) {
    case ROLE_HANDLE:
    case ROLE_LAUNCHED:
    case ROLE_SOURCE:
    case ROLE_TARGET:
    case ROLE_RETAINED:
        objects_use(handle_at(call, position), call->stack);
        break;
    case ROLE_HANDLES:
    case ROLE_WAIT_LIST:
        for (size_t i = 0, length = call_list_length(call, position); i < length; i++)
            objects_use(element_at(call, position, i), call->stack);
        break;
    case ROLE_ARGUMENT:
        use_kernel_argument(call, position);
        break;
    case ROLE_RELEASED:
        release(call, position);
        break;
    case ROLE_RELEASED_LIST:
        for (size_t i = 0, length = released_length(call, position); i < length; i++)
            objects_release(element_at(call, position, i), call->stack);
        break;
    default:
        break;
    }
}

static void begin(struct call *call)
{
    for (unsigned i = 0; i < call->entry->count; i++)
        if (call->entry->parameters[i].type || call->entry->parameters[i].role == ROLE_ARGUMENT)
            begin_parameter(call, i);
}

static void commit(struct call *call)
{
    unsigned retained = call_position(call, ROLE_RETAINED);

    if (retained < call->entry->count)
        objects_retain(handle_at(call, retained), call->stack);
    if (call->must_confirm_release)
        objects_confirm_release(handle_at(call, call_position(call, ROLE_RELEASED)));
}

static void undo(struct call *call)
{
    unsigned one = call_position(call, ROLE_RELEASED);
    unsigned list = call_position(call, ROLE_RELEASED_LIST);

    if (one < call->entry->count)
        objects_undo_release(handle_at(call, one), call->stack);
    for (size_t i = 0; list < call->entry->count && i < released_length(call, list); i++)
        objects_undo_release(element_at(call, list, i), call->stack);
}

const struct stage references_stage = {
    .roles = ROLE_BIT(ROLE_HANDLE) | ROLE_BIT(ROLE_HANDLES) | ROLE_BIT(ROLE_WAIT_LIST) |
             ROLE_BIT(ROLE_RETAINED) | ROLE_BIT(ROLE_RELEASED),
    .begin = begin,
    .commit = commit,
    .abort = undo,
};
