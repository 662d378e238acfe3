/* SPDX-License-Identifier: MIT */
/* The handles that a clGet...Info call gives the program without a reference. */
#include "tracker/opencl/stage.h"
#include "tracker/state/objects.h"

#include <CL/cl.h>

/* Old headers lack these. */
enum {
    ACCELERATOR_CONTEXT = 0x4092,
    COMMAND_BUFFER_CONTEXT = 0x1299,
    COMMAND_BUFFER_QUEUES = 0x1294,
    DEVICE_PARENT_DEVICE_EXT = 0x4054,
    SEMAPHORE_CONTEXT = 0x2039,
    SEMAPHORE_DEVICES = 0x2053,
};

static enum object_type type_of_answer(uint64_t property)
{
    switch (property) {
    case CL_QUEUE_CONTEXT:
    case CL_MEM_CONTEXT:
    case CL_SAMPLER_CONTEXT:
    case CL_PROGRAM_CONTEXT:
    case CL_KERNEL_CONTEXT:
    case CL_EVENT_CONTEXT:
    case ACCELERATOR_CONTEXT:
    case COMMAND_BUFFER_CONTEXT:
    case SEMAPHORE_CONTEXT:
        return TYPE_CONTEXT;
    case CL_EVENT_COMMAND_QUEUE:
    case CL_QUEUE_DEVICE_DEFAULT:
    case COMMAND_BUFFER_QUEUES:
        return TYPE_QUEUE;
    case CL_MEM_ASSOCIATED_MEMOBJECT:
    case CL_IMAGE_BUFFER:
        return TYPE_MEM;
    case CL_KERNEL_PROGRAM:
        return TYPE_PROGRAM;
    case CL_CONTEXT_DEVICES:
    case CL_QUEUE_DEVICE:
    case CL_PROGRAM_DEVICES:
    case CL_DEVICE_PARENT_DEVICE:
    case DEVICE_PARENT_DEVICE_EXT:
    case SEMAPHORE_DEVICES:
        return TYPE_DEVICE;
    default:
        return TYPE_NONE;
    }
}

/* The program's buffer may be larger than the answer, so have the driver return the real size. */
static void begin(struct call *call)
{
    unsigned answer = call_position(call, ROLE_ANSWER);

    if (call->arguments[answer] && !call->arguments[answer + 1] &&
        type_of_answer(call_argument(call, ROLE_PROPERTY))) {
        call->size_out = (size_t)call->arguments[answer - 1];
        call->arguments[answer + 1] = (uintptr_t)&call->size_out;
    }
}

static void commit(struct call *call)
{
    enum object_type type = type_of_answer(call_argument(call, ROLE_PROPERTY));
    unsigned answer = call_position(call, ROLE_ANSWER);
    struct handle holder = {call->entry->parameters[0].type, (uintptr_t)call->arguments[0]};

    if (!type || !call->arguments[answer])
        return;
    size_t room = (size_t)call->arguments[answer - 1];
    size_t size = *(const size_t *)as_pointer(call->arguments[answer + 1]);
    for (size_t i = 0; i < (size < room ? size : room) / sizeof(void *); i++)
        objects_borrow((struct handle){type, call_element(call, answer, i)}, holder);
}

const struct stage queries_stage = {
    .roles = ROLE_BIT(ROLE_PROPERTY),
    .begin = begin,
    .commit = commit,
};
