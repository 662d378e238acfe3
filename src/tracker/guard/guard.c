/* SPDX-License-Identifier: MIT */
#include "tracker/guard/guard.h"

#include "tracker/guard/collect.h"
#include "tracker/guard/create.h"
#include "tracker/guard/derive.h"
#include "tracker/guard/disguise.h"
#include "tracker/guard/enqueue.h"
#include "tracker/guard/gates.h"
#include "tracker/guard/inspection.h"
#include "tracker/guard/store.h"

#include <string.h>

static uint64_t dispatch(struct request *request)
{
    const struct entry_point *entry = request->call->entry;

    switch (call_id(request->call)) {
    case ENTRY_clCreateContext:
    case ENTRY_clCreateContextFromType:
        return create_context(request);
    case ENTRY_clCreateBuffer:
    case ENTRY_clCreateBufferWithProperties:
    case ENTRY_clCreateBufferWithPropertiesINTEL:
        return create_buffer(request);
    case ENTRY_clCreateSubBuffer:
        return derive_sub_buffer(request);
    case ENTRY_clCreateImage:
    case ENTRY_clCreateImageWithProperties:
        return derive_image(request);
    case ENTRY_clCreateFromGLBuffer:
    case ENTRY_clImportMemoryARM:
        return create_unguarded(request, "its memory belongs to another interface");
    case ENTRY_clRetainMemObject:
        return disguise_retain(request);
    case ENTRY_clReleaseMemObject:
        return disguise_release(request);
    case ENTRY_clGetMemObjectInfo:
        return disguise_memory_query(request);
    case ENTRY_clGetEventInfo:
        return disguise_event_query(request);
    case ENTRY_clEnqueueNDRangeKernel:
    case ENTRY_clEnqueueTask:
    case ENTRY_clEnqueueNativeKernel:
        return enqueue_launch(request);
    case ENTRY_clCommandNDRangeKernelKHR:
        return enqueue_recorded_launch(request);
    default:
        break;
    }
    if (entry->result.type == TYPE_SVM || entry->result.type == TYPE_ARM_SVM ||
        entry->result.type == TYPE_USM)
        return create_unguarded(request, "it is addressed by pointer, and is no cl_mem");
    return entry->roles & ROLE_BIT(ROLE_WAIT_LIST) ? enqueue_command(request)
                                                   : driver_forward(request);
}

uint64_t guard_call(const struct call *call)
{
    struct request request = {.call = call, .loader = &call->binding->loader};

    driver_set_quiet(true);
    memcpy(request.arguments, call->arguments, call->entry->count * sizeof *call->arguments);
    gates_begin(call);
    collect_before(call);
    uint64_t result = dispatch(&request);
    gates_end(call, result);
    collect_after(call);
    driver_set_quiet(false);
    return result;
}

void guard_note_complete(uintptr_t event)
{
    driver_set_quiet(true);
    struct inspection *inspection = inspection_find(event);
    if (inspection) {
        __atomic_store_n(&inspection->launch_has_ended, true, __ATOMIC_RELAXED);
        inspection_drop(inspection);
    }
    driver_set_quiet(false);
}

void guard_reset(void)
{
    store_reset();
    buffers_reset();
    inspections_reset();
    pinned_reset();
    gates_reset();
}
