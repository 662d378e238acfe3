/* SPDX-License-Identifier: MIT */
#include "tracker/core/operations.h"

#include "tracker/change/schedule.h"
#include "tracker/checks/observer.h"
#include "tracker/opencl/decode.h"
#include "tracker/state/store.h"

static void begin(struct call *call)
{
    decode_prepare(call);
    if (!(call->is_decoded = store_lock()))
        return;
    decode_begin(call);
    observers_before(&call->operation);
    store_unlock();
}

static void end(struct call *call)
{
    struct creation creation = {0};

    if (!call->is_decoded)
        return;
    decode_ask(call, &creation);
    if (!store_lock())
        return;
    decode_end(call, &creation);
    observers_after(&call->operation);
    schedule_add(call);
    decode_finish(call);
    store_unlock();
}

const struct stage operations_stage = {
    .roles = ALL_ROLES, .wants = decode_is_needed, .begin = begin, .commit = end, .abort = end};
