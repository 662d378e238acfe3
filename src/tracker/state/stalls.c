/* SPDX-License-Identifier: MIT */
#include "tracker/state/stalls.h"

#include "tracker/state/store.h"

/* The position in one lane from which a gate holds the commands back. */
struct stall {
    struct link in_lane;
    struct link in_gate;
    struct gate *gate;
    struct lane *lane;
    uint64_t position;
};

/* The number of gates, plus the number of queues that have a doubt. */
static size_t causes;

static void count_cause(bool added)
{
    __atomic_store_n(&causes, added ? causes + 1 : causes - 1, __ATOMIC_SEQ_CST);
}

bool stalls_exist(void)
{
    return __atomic_load_n(&causes, __ATOMIC_SEQ_CST) != 0;
}

/* A queue's lane holds a reference to itself while it has a doubt, for later clocks to find. */
static void add_doubt(struct lane *lane, uint64_t position)
{
    if (!lane || lane_has_reached(lane, position, LEVEL_FINISHED))
        return;
    if (!lane->first_doubt && lane->queue == lane) {
        lane_hold(lane);
        count_cause(true);
    }
    if (!lane->first_doubt || position < lane->first_doubt)
        lane->first_doubt = position;
    if (position > lane->last_doubt)
        lane->last_doubt = position;
}

void doubt_add(const struct command *command)
{
    add_doubt(command->queue, command->position);
    add_doubt(command->chain, command->position);
}

void doubt_settle(struct lane *lane)
{
    if (!lane->first_doubt || lane->reached[LEVEL_FINISHED] < lane->last_doubt)
        return;
    lane->first_doubt = lane->last_doubt = 0;
    if (lane->queue == lane) {
        count_cause(false);
        lane_drop(lane);
    }
}

static bool has_doubt(const struct lane *lane, uint64_t position)
{
    return lane && lane->first_doubt && lane->first_doubt <= position &&
           !lane_has_reached(lane, lane->last_doubt, LEVEL_FINISHED);
}

/* A driver may run an out-of-order queue in order, so any earlier doubt in the queue counts. */
bool doubt_is_before(const struct command *command)
{
    const struct clock *after = command->after;

    for (size_t i = 0; after && i < after->count; i++)
        if (has_doubt(tick_lane(&after->ticks[i]), after->ticks[i].position))
            return true;
    return has_doubt(command->queue, command->position);
}

struct gate *gate_new(void)
{
    struct gate *gate = store_new(sizeof *gate);

    if (gate)
        count_cause(true);
    return gate;
}

static void add_stall(struct gate *gate, struct lane *lane, uint64_t position)
{
    struct stall *stall = lane ? store_new(sizeof *stall) : NULL;

    if (!stall)
        return;
    *stall = (struct stall){.gate = gate, .lane = lane_hold(lane), .position = position};
    list_append(&lane->stalls, &stall->in_lane);
    list_append(&gate->stalls, &stall->in_gate);
}

void gate_add_command(struct gate *gate, const struct command *command)
{
    add_stall(gate, command->queue, command->position);
    add_stall(gate, command->chain, command->position);
}

bool gate_holds(const struct gate *gate, const struct command *command)
{
    for (const struct link *link = gate->stalls.first; link; link = link->next) {
        const struct stall *stall = CONTAINER_OF(link, struct stall, in_gate);
        if (stall->position == command->position ||
            (stall->lane == command->queue && stall->position <= command->prefix) ||
            clock_covers(command->after, stall->lane, stall->position))
            return true;
    }
    return false;
}

void gate_open(struct gate *gate, bool has_failed)
{
    while (gate->stalls.first) {
        struct stall *stall = CONTAINER_OF(gate->stalls.first, struct stall, in_gate);
        if (has_failed)
            add_doubt(stall->lane, stall->position);
        list_remove(&stall->in_gate);
        list_remove(&stall->in_lane);
        lane_drop(stall->lane);
        store_free(stall, sizeof *stall);
    }
}

void gate_free(struct gate *gate)
{
    count_cause(false);
    store_free(gate, sizeof *gate);
}

static struct gate *gate_in(const struct lane *lane, uint64_t position, bool prefer_newest)
{
    if (!lane || !lane->stalls.first)
        return NULL;
    const struct stall *oldest = CONTAINER_OF(lane->stalls.first, struct stall, in_lane);
    const struct stall *newest = CONTAINER_OF(lane->stalls.last, struct stall, in_lane);

    if (prefer_newest && newest->position <= position)
        return newest->gate;
    return oldest->position <= position ? oldest->gate : NULL;
}

static struct gate *gate_in_clock(const struct clock *clock, bool prefer_newest)
{
    struct gate *gate = NULL;

    for (size_t i = 0; !gate && clock && i < clock->count; i++)
        gate = gate_in(tick_lane(&clock->ticks[i]), clock->ticks[i].position, prefer_newest);
    return gate;
}

struct gate *gate_before(const struct command *command, bool prefer_newest)
{
    if (!stalls_exist())
        return NULL;
    struct gate *gate =
        gate_in(command->chain ? command->chain : command->queue, command->position, prefer_newest);

    return gate ? gate : gate_in_clock(command->after, prefer_newest);
}

bool gate_is_in_queue(const struct lane *queue, const struct clock *all)
{
    return stalls_exist() && (queue->stalls.first || gate_in_clock(all, false));
}

void stalls_reset(void)
{
    causes = 0;
}
