/* SPDX-License-Identifier: MIT */
#include "tracker/checks/pairs.h"

#include "tracker/log/log.h"
#include "tracker/state/kernels.h"

static struct track_party describe(const struct pair *pair, struct party party)
{
    static const char *const verbs[] = {
        [TOUCH_READ] = "reads",          [TOUCH_WRITE] = "writes",
        [TOUCH_KERNEL_READ] = "reads",   [TOUCH_KERNEL_MAY_WRITE] = "may write",
        [TOUCH_KERNEL_WRITE] = "writes", [TOUCH_FREE] = "frees",
    };
    const struct touch *touch = party.touch;
    const char *use = verbs[touch->kind];

    if (party.is_map)
        use = touch_may_write(touch) ? "writing" : "reading";
    else if (touch->kind == TOUCH_FREE && !pair->allocation)
        use = "unmaps";
    else if (touch->kind == TOUCH_KERNEL_MAY_WRITE &&
             (pair->measure == TRACK_UNORDERED || pair->measure == TRACK_USED_WHILE_MAPPED))
        use = "uses"; /* it is a fault whether or not the kernel writes */
    return (struct track_party){
        .use = log_text(use),
        .kernel = touch->kernel,
        .argument_name = signature_at(touch->signature, touch->argument).name,
        .argument = touch->argument,
        .queue = party.command ? party.command->queue->created : 0,
        .queue_number = party.command ? party.command->queue->number : 0,
    };
}

static const char *memory_name(const struct allocation *allocation)
{
    if (!allocation)
        return "host memory";
    return allocation_is_block(allocation) ? "shared memory" : "a buffer";
}

log_id pair_count(const struct pair *pair)
{
    const struct allocation *allocation = pair->allocation;
    log_id counter = log_counter(
        (struct track_subject){.measure = pair->measure,
                               .stack = pair->own.touch->stack,
                               .other = pair->other.touch->stack,
                               .created = allocation ? allocation->created : 0,
                               .detail = log_text(memory_name(allocation)),
                               .number = allocation && allocation->writers < MANY_WRITERS});
    const struct track_example *example = log_example(counter);
    log_id cause = pair->cause == counter ? 0 : pair->cause;

    if (!example || (cause && !example->cause))
        log_set_example(counter, &(struct track_example){
                                     .buffer_size = allocation ? allocation->size : 0,
                                     .offset = allocation ? pair->bytes.start : 0,
                                     .size = range_size(pair->bytes),
                                     .own = describe(pair, pair->own),
                                     .other = describe(pair, pair->other),
                                     .cause = cause,
                                 });
    log_count(log_note_first_call(counter, pair->own.touch->call), 1, 0);
    return counter;
}

void pair_miss(log_id stack, const char *cause)
{
    log_count(log_counter((struct track_subject){
                  .measure = TRACK_ORDER_UNKNOWN, .stack = stack, .detail = log_text(cause)}),
              1, 0);
}
