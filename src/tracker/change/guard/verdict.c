/* SPDX-License-Identifier: MIT */
#include "tracker/change/guard/verdict.h"

#include "tracker/log/alert.h"
#include "tracker/log/log.h"
#include "tracker/state/kernels.h"

/* Whether a kernel has written right through a margin on this side, perhaps into a neighbour's. */
static bool has_spilt[SIDES];

static enum side opposite(enum side side)
{
    return side == BEFORE ? AFTER : BEFORE;
}

/* The example is of the write that went furthest. */
static void count_write(struct track_subject subject, uint64_t call, uint64_t distance,
                        const struct track_example *example)
{
    log_id id = log_note_first_call(log_counter(subject), call);
    struct track_counter *counter = id ? log_content(id) : NULL;

    if (counter && counter->bytes < distance) {
        counter->bytes = distance;
        log_set_example(id, example);
    }
    log_count(id, 1, 0);
}

void verdict_log_write(struct track_subject subject, uint64_t distance)
{
    count_write(subject, 0, distance, &(struct track_example){0});
}

static void log_write(const struct inspection *inspection, const struct inspected_buffer *subject,
                      enum side side)
{
    count_write(
        (struct track_subject){.measure = side == BEFORE ? TRACK_WRITE_BEFORE : TRACK_WRITE_AFTER,
                               .stack = inspection->stack,
                               .created = subject->buffer->created,
                               .detail = inspection->kernel,
                               .number = (int32_t)subject->argument[side],
                               .limit = (uint32_t)subject->buffer->margin},
        inspection->call, subject->gap[side] + subject->reach[side],
        &(struct track_example){
            .buffer_size = subject->size[side],
            .argument_name = signature_at(inspection->signature, subject->argument[side]).name});
}

static bool is_crossed(const struct inspected_buffer *subject, enum side side)
{
    return margin_is_crossed(subject->buffer->margin, subject->reach[side]);
}

/* Whether the writes may have come from another buffer's overrun, which is already reported. */
static bool is_victim(const struct inspected_buffer *subject)
{
    for (enum side side = 0; side < SIDES; side++)
        if (is_crossed(subject, side) && has_spilt[opposite(side)])
            return true;
    return false;
}

static void judge(const struct inspection *inspection, const struct inspected_buffer *subject)
{
    log_count(subject->unchecked, -1, 0);
    if (is_victim(subject)) {
        log_count(buffer_unguarded(subject->buffer->created,
                                   "an overrun of another buffer may have reached its margins"),
                  1, 0);
        return;
    }
    for (enum side side = 0; side < SIDES; side++) {
        if (subject->reach[side])
            log_write(inspection, subject, side);
        has_spilt[side] |= is_crossed(subject, side) && !is_crossed(subject, opposite(side));
    }
}

void verdict_log(const struct inspection *inspection)
{
    /* Most overruns go past the end, so judge last the buffers that one may have run into. */
    for (int crossed = 0; crossed < 2; crossed++)
        for (const struct inspected_buffer *each = inspection->subjects; each; each = each->next)
            if (is_crossed(each, BEFORE) == crossed)
                judge(inspection, each);
    alert_hand_over();
}
