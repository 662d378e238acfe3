/* SPDX-License-Identifier: MIT */
#include "tracker/change/guard/guard.h"

#include "tracker/base/mode.h"
#include "tracker/change/guard/collect.h"
#include "tracker/change/guard/create.h"
#include "tracker/change/guard/derive.h"
#include "tracker/change/guard/disguise.h"
#include "tracker/change/guard/enqueue.h"
#include "tracker/change/guard/inspection.h"
#include "tracker/change/twins/arena.h"
#include "tracker/change/twins/written.h"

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
    if (is_shared_memory(entry->result.type))
        return create_unguarded(request, "it is addressed by pointer, and is no cl_mem");
    return entry->roles & ROLE_BIT(ROLE_WAIT_LIST) ? enqueue_command(request)
                                                   : driver_forward(request);
}

uint64_t guard_call(struct call *call)
{
    struct request request = {.call = call, .loader = &call->binding->loader};

    mode_set_quiet(true);
    memcpy(request.arguments, call->arguments, call->entry->count * sizeof *call->arguments);
    collect_before(call);
    uint64_t result = call->is_decoded ? dispatch(&request) : driver_forward(&request);
    collect_after(call);
    if (call->is_decoded && mode_has(CHECK_UNWRITTEN))
        written_after(call);
    mode_set_quiet(false);
    return result;
}

void guard_note_complete(uintptr_t event)
{
    mode_set_quiet(true);
    struct inspection *inspection = inspection_find(event);
    if (inspection) {
        __atomic_store_n(&inspection->launch_has_ended, true, __ATOMIC_RELAXED);
        inspection_drop(inspection);
    }
    mode_set_quiet(false);
}

void guard_reset(void)
{
    buffers_reset();
    inspections_reset();
    pinned_reset();
    arenas_reset();
    written_reset();
}
