/* SPDX-License-Identifier: MIT */
#include "tracker/host/order.h"

#include "tracker/base/key.h"
#include "tracker/base/table.h"

#include <CL/cl.h>

/* A transfer that is never waited for must not make the tables grow for ever. */
#define MOST_EVENTS 65536

struct queue {
    uint64_t key;
    struct pending_set all;
    struct pending_set before_barrier;
};

struct event {
    uint64_t key;
    struct pending_set before;
    struct pending_set with_own;
};

static struct table queues;
static struct table events;

static const struct pending_set everything = {{UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX},
                                              UINT64_MAX};
_Static_assert(MOST_PENDING == 4 * 64, "`everything` has a bit for each place");

static void complete(const struct pending_set *set)
{
    pending_complete(set);
    if (!pending_any()) {
        table_clear(&queues);
        table_clear(&events);
    }
}

static bool is_barrier(enum entry_id id)
{
    return id == ENTRY_clEnqueueBarrier || id == ENTRY_clEnqueueBarrierWithWaitList ||
           id == ENTRY_clEnqueueWaitForEvents;
}

static bool is_marker(enum entry_id id)
{
    return id == ENTRY_clEnqueueMarker || id == ENTRY_clEnqueueMarkerWithWaitList;
}

static struct pending_set waited_for(const struct call *call, size_t *count)
{
    unsigned position = call_position(call, ROLE_WAIT_LIST);
    struct pending_set set = {0};

    *count = position < call->entry->count ? call_list_length(call, position) : 0;
    for (size_t i = 0; i < *count; i++) {
        const struct event *event = table_find(&events, key_of(call_element(call, position, i)));
        if (event)
            pending_unite(&set, &event->with_own);
    }
    return set;
}

void order_add_command(const struct call *call, const struct pending_set *own, bool out_of_order)
{
    size_t waits = 0;
    struct event command = {.before = waited_for(call, &waits)};
    struct queue *queue = table_insert(&queues, key_of(call->arguments[0]));
    enum entry_id id = call_id(call);

    if (!queue || events.used == MOST_EVENTS) {
        complete(&everything);
        return;
    }
    bool after_all = !out_of_order || (!waits && (is_barrier(id) || is_marker(id)));
    pending_unite(&command.before, after_all ? &queue->all : &queue->before_barrier);
    command.with_own = command.before;
    pending_unite(&command.with_own, own);
    pending_unite(&queue->all, &command.with_own);
    if (is_barrier(id))
        pending_unite(&queue->before_barrier, &command.with_own);

    if (call_argument(call, ROLE_BLOCKING)) {
        complete(&command.with_own);
    } else if (call_argument(call, ROLE_NEW_OUT) && !pending_set_is_empty(&command.with_own)) {
        command.key = key_of(call_element(call, call_position(call, ROLE_NEW_OUT), 0));
        struct event *stored = table_insert(&events, command.key);
        if (stored)
            *stored = command;
        else
            complete(&everything);
    }
}

void order_learn_status(uintptr_t event, int32_t status)
{
    const struct event *found = status <= CL_RUNNING ? table_find(&events, key_of(event)) : NULL;

    if (found)
        complete(status == CL_RUNNING ? &found->before : &found->with_own);
}

void order_learn_finished(uintptr_t queue)
{
    const struct queue *found = table_find(&queues, key_of(queue));

    if (found)
        complete(&found->all);
}

void order_reset(void)
{
    queues = (struct table){.slot_size = sizeof(struct queue)};
    events = (struct table){.slot_size = sizeof(struct event)};
}
