/* SPDX-License-Identifier: MIT */
/*
 * Logs the calls that fail. Programs probe on purpose, so a failure counts as a fault only under
 * the `calls` check.
 */
#include "tracker/opencl/stage.h"

#include "tracker/base/key.h"
#include "tracker/base/mode.h"
#include "tracker/log/log.h"
#include "tracker/opencl/explain.h"
#include "tracker/state/objects.h"

#include <CL/cl.h>
#include <string.h>

#define UNBUILT_SLOTS 64

/* The types of object that a call has failed to make, as bits. */
static uint32_t missing_types;

/* The keys of programs whose builds have failed lately. */
static uint64_t unbuilt[UNBUILT_SLOTS];

static uint64_t key_of_program(uintptr_t program)
{
    return key_add(key_of(program),
                   objects_describe((struct handle){TYPE_PROGRAM, program}).serial);
}

static bool is_unbuilt(uintptr_t program)
{
    uint64_t key = key_of_program(program);

    return __atomic_load_n(&unbuilt[key % UNBUILT_SLOTS], __ATOMIC_RELAXED) == key;
}

static bool is_missing(enum object_type type)
{
    return __atomic_load_n(&missing_types, __ATOMIC_RELAXED) >> type & 1;
}

/* Whether the handle may be garbage because a failed call never set the program's variable. */
static bool may_be_lost_event(uintptr_t event)
{
    return is_missing(TYPE_EVENT) && !objects_describe((struct handle){TYPE_EVENT, event}).alive;
}

/* Whether `test` holds for a handle of this type in the call's first argument or in a list. */
static bool is_given(const struct call *call, enum object_type type, bool (*test)(uintptr_t handle))
{
    for (unsigned i = 0; i < call->entry->count; i++) {
        struct parameter parameter = call->entry->parameters[i];
        bool is_list = parameter.role == ROLE_HANDLES || parameter.role == ROLE_WAIT_LIST;
        if (parameter.type != type)
            continue;
        if (!is_list && !i && test((uintptr_t)call->arguments[i]))
            return true;
        for (size_t at = 0; is_list && at < call_list_length(call, i); at++)
            if (test(call_element(call, i, at)))
                return true;
    }
    return false;
}

static uint64_t bit_of_argument(uint64_t index)
{
    return UINT64_C(1) << (index < 63 ? index : 63);
}

static bool is_query(const struct call *call)
{
    return strncmp(call->entry->name, "clGet", strlen("clGet")) == 0;
}

static bool lacks_a_handle(const struct call *call)
{
    for (unsigned i = 0; i < call->entry->count; i++) {
        struct parameter parameter = call->entry->parameters[i];
        bool is_handle = parameter.role == ROLE_HANDLE || parameter.role == ROLE_LAUNCHED ||
                         parameter.role == ROLE_SOURCE || parameter.role == ROLE_TARGET ||
                         parameter.role == ROLE_RETAINED || parameter.role == ROLE_RELEASED;
        if (is_handle && !call->arguments[i] && is_missing(parameter.type))
            return true;
    }
    return call_has_role(call, ROLE_UNMAPPED) && !call_argument(call, ROLE_UNMAPPED) &&
           is_missing(TYPE_MAPPING);
}

/* Whether the call failed only because an earlier one did. */
static bool is_consequence(const struct call *call)
{
    uintptr_t launched = (uintptr_t)call_argument(call, ROLE_LAUNCHED);

    switch (call->status) {
    case CL_INVALID_KERNEL_ARGS:
        return launched &&
               (kernels_facts(launched).refused & bit_of_argument(kernels_first_unset(launched)));
    case CL_INVALID_PROGRAM_EXECUTABLE:
    case CL_INVALID_OPERATION:
        return is_given(call, TYPE_PROGRAM, is_unbuilt);
    case CL_INVALID_EVENT:
    case CL_INVALID_EVENT_WAIT_LIST:
        return is_given(call, TYPE_EVENT, may_be_lost_event);
    default:
        return lacks_a_handle(call);
    }
}

static void note_what_is_missing(const struct call *call)
{
    uint64_t event = call_argument(call, ROLE_NEW_OUT);
    uint32_t made =
        1U << (call->entry->result.role == ROLE_MAPPED ? TYPE_MAPPING : call->entry->result.type);

    if (event && event != (uintptr_t)&call->event_out)
        made |= 1U << TYPE_EVENT;
    __atomic_fetch_or(&missing_types, made, __ATOMIC_RELAXED);
    if (call_id(call) == ENTRY_clBuildProgram || call_id(call) == ENTRY_clCompileProgram) {
        uint64_t key = key_of_program((uintptr_t)call->arguments[0]);
        __atomic_store_n(&unbuilt[key % UNBUILT_SLOTS], key, __ATOMIC_RELAXED);
    }
    if (call_has_role(call, ROLE_ARGUMENT_INDEX) && call->status != CL_INVALID_KERNEL) {
        struct kernel_facts facts = kernels_facts((uintptr_t)call->arguments[0]);
        /* A wrong index may have been meant for any argument. */
        facts.refused |= call->status == CL_INVALID_ARG_INDEX
                             ? UINT64_MAX
                             : bit_of_argument(call_argument(call, ROLE_ARGUMENT_INDEX));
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
    log_count(log_note_first_call(counter, log_calls(call->stack)), 1, 0);
    if (mode_has(CHECK_CALLS))
        note_what_is_missing(call);
}

const struct stage failures_stage = {
    .roles = ROLE_BIT(ROLE_STATUS) | ROLE_BIT(ROLE_STATUS_OUT),
    .abort = count,
};
