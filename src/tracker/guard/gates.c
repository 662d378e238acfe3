/* SPDX-License-Identifier: MIT */
#include "tracker/guard/gates.h"

#include <CL/cl.h>

/* Only a user event is seen to end. The others count for good. */
static long gates;

static bool makes_gate(const struct call *call)
{
    switch (call_id(call)) {
    case ENTRY_clEnqueueNativeKernel:
    case ENTRY_clEnqueueWaitSemaphoresKHR:
    case ENTRY_clEnqueueReadHostPipeINTEL:
    case ENTRY_clEnqueueWriteHostPipeINTEL:
        return true;
    case ENTRY_clSVMAlloc:
        return (call->arguments[1] & CL_MEM_SVM_ATOMICS) != 0;
    default:
        return call->entry->result.type == TYPE_EVENT || call_argument(call, ROLE_FREE_CALLBACK);
    }
}

void gates_begin(const struct call *call)
{
    if (makes_gate(call))
        __atomic_fetch_add(&gates, 1, __ATOMIC_SEQ_CST);
}

/* An error spreads to all that waits for it, so an event that is given one stays a gate. */
void gates_end(const struct call *call, uint64_t result)
{
    if (call_id(call) == ENTRY_clSetUserEventStatus && result == CL_SUCCESS &&
        call->arguments[1] == CL_COMPLETE)
        __atomic_fetch_sub(&gates, 1, __ATOMIC_SEQ_CST);
}

bool gates_may_hold(void)
{
    return __atomic_load_n(&gates, __ATOMIC_SEQ_CST) != 0;
}

void gates_reset(void)
{
    gates = 0;
}
