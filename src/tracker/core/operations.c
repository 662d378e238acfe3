/* SPDX-License-Identifier: MIT */
#include "tracker/core/operations.h"

#include "tracker/change/schedule.h"
#include "tracker/checks/observer.h"
#include "tracker/core/sole_queue.h"
#include "tracker/opencl/decode.h"
#include "tracker/state/store.h"

__attribute__((noinline)) static void begin_operation(struct call *call)
{
    decode_prepare(call);
    if (!(call->is_decoded = store_lock()))
        return;
    sole_queue_begin(call);
    decode_begin(call);
    observers_before(&call->operation);
    store_unlock();
}

__attribute__((noinline)) static void end_operation(struct call *call)
{
    struct creation creation = {0};

    decode_ask(call, &creation);
    if (!store_lock())
        return;
    decode_end(call, &creation);
    observers_after(&call->operation);
    schedule_add(call);
    decode_finish(call);
    sole_queue_end(call);
    store_unlock();
}

static void begin(struct call *call)
{
    if (!call->deferred && !sole_queue_skips(call))
        begin_operation(call);
}

static void end(struct call *call)
{
    if (call->is_decoded)
        end_operation(call);
}

const struct stage operations_stage = {
    .roles = ALL_ROLES, .wants = decode_is_needed, .begin = begin, .commit = end, .abort = end};
