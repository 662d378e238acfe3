/* SPDX-License-Identifier: MIT */
/* Calls that fail. They are no fault, as programs probe on purpose, but often explain one. */
#include "tracker/opencl/stage.h"

#include "tracker/log/log.h"

static void count(struct call *call)
{
    if (call->status)
        log_count(log_counter((struct track_subject){
                      .measure = TRACK_FAILED_CALL, .stack = call->stack, .number = call->status}),
                  1, 0);
}

const struct stage failures_stage = {
    .roles = ROLE_BIT(ROLE_STATUS) | ROLE_BIT(ROLE_STATUS_OUT),
    .abort = count,
};
