/* SPDX-License-Identifier: MIT */
/* Calls that fail. Programs probe on purpose, so one is a fault only for the `calls` check. */
#include "tracker/opencl/stage.h"

#include "tracker/base/mode.h"
#include "tracker/log/log.h"
#include "tracker/opencl/explain.h"

#include <CL/cl.h>
#include <string.h>

/* The types of object that a call has failed to make, as bits. */
static uint32_t missing_types;
static bool has_failed_build;

static bool is_query(const struct call *call)
{
    return strncmp(call->entry->name, "clGet", strlen("clGet")) == 0;
}

static bool lacks_a_handle(const struct call *call)
{
    uint32_t missing = __atomic_load_n(&missing_types, __ATOMIC_RELAXED);

    for (unsigned i = 0; i < call->entry->count; i++) {
        struct parameter parameter = call->entry->parameters[i];
        bool is_handle = parameter.role == ROLE_HANDLE || parameter.role == ROLE_LAUNCHED ||
                         parameter.role == ROLE_SOURCE || parameter.role == ROLE_TARGET ||
                         parameter.role == ROLE_RETAINED || parameter.role == ROLE_RELEASED;
        if (is_handle && !call->arguments[i] && (missing >> parameter.type & 1))
            return true;
    }
    return false;
}

/* Whether the call failed only because an earlier one did. */
static bool is_consequence(const struct call *call)
{
    uintptr_t launched = (uintptr_t)call_argument(call, ROLE_LAUNCHED);

    switch (call->status) {
    case CL_INVALID_KERNEL_ARGS:
        return launched && kernels_facts(launched).has_refused;
    case CL_INVALID_PROGRAM_EXECUTABLE:
        return __atomic_load_n(&has_failed_build, __ATOMIC_RELAXED);
    case CL_INVALID_EVENT:
    case CL_INVALID_EVENT_WAIT_LIST:
        return __atomic_load_n(&missing_types, __ATOMIC_RELAXED) >> TYPE_EVENT & 1;
    default:
        return lacks_a_handle(call);
    }
}

static void note_what_is_missing(const struct call *call)
{
    enum object_type made = call_argument(call, ROLE_NEW_OUT) &&
                                    call_argument(call, ROLE_NEW_OUT) != (uintptr_t)&call->event_out
                                ? TYPE_EVENT
                                : call->entry->result.type;

    __atomic_fetch_or(&missing_types, 1U << made, __ATOMIC_RELAXED);
    if (call->status == CL_BUILD_PROGRAM_FAILURE || call->status == CL_INVALID_BUILD_OPTIONS)
        __atomic_store_n(&has_failed_build, true, __ATOMIC_RELAXED);
    if (call_has_role(call, ROLE_ARGUMENT_INDEX) && call->status != CL_INVALID_KERNEL) {
        struct kernel_facts facts = kernels_facts((uintptr_t)call->arguments[0]);
        facts.has_refused = true;
        kernels_set_facts((uintptr_t)call->arguments[0], facts);
    }
}

static void count(struct call *call)
{
    if (!call->status)
        return;
    bool is_fault = mode_has(CHECK_CALLS) && !is_query(call) && !is_consequence(call);
    log_id counter = log_counter(
        (struct track_subject){.measure = is_fault ? TRACK_CALL_FAILED : TRACK_FAILED_CALL,
                               .stack = call->stack,
                               .number = call->status});

    if (counter && !is_query(call) && !log_example(counter))
        log_set_example(counter, &(struct track_example){.explanation = explain_failure(call)});
    log_count(counter, 1, 0);
    if (mode_has(CHECK_CALLS))
        note_what_is_missing(call);
}

const struct stage failures_stage = {
    .roles = ROLE_BIT(ROLE_STATUS) | ROLE_BIT(ROLE_STATUS_OUT),
    .abort = count,
};
