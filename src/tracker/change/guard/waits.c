/* SPDX-License-Identifier: MIT */
#include "tracker/change/guard/waits.h"

#include "tracker/base/memory.h"
#include "tracker/state/order.h"

#include <string.h>
#include <sys/mman.h>

static bool has(const struct waits *waits, uintptr_t event)
{
    for (size_t i = waits->programs; i < waits->count; i++)
        if (waits->events[i] == event)
            return true;
    return false;
}

void waits_add(struct waits *waits, uintptr_t event)
{
    struct request *request = waits->request;

    if (waits->count == waits->room) {
        DRIVER(request->loader, ASK_RELEASE_EVENT, event);
        return;
    }
    unsigned position = call_position(request->call, ROLE_WAIT_LIST);
    waits->events[waits->count++] = event;
    request->arguments[position - 1] = waits->count;
    request->arguments[position] = (uintptr_t)waits->events;
}

bool waits_fill(struct waits *waits, uintptr_t buffer, unsigned char value, struct range range)
{
    const struct request *request = waits->request;
    const uint64_t pattern = value * UINT64_C(0x0101010101010101);
    uintptr_t event = 0;

    DRIVER(request->loader, ASK_FILL, request->arguments[0], buffer, (uintptr_t)&pattern,
           (range.start | range.end) % sizeof pattern ? 1 : sizeof pattern, range.start,
           range_size(range), waits->count, waits_list(waits), (uintptr_t)&event);
    if (event)
        waits_add(waits, event);
    return event != 0;
}

struct snapshot waits_read(struct waits *waits, uintptr_t buffer, struct range range)
{
    const struct request *request = waits->request;
    struct snapshot snapshot = {memory_map(range_size(range)), range};
    uintptr_t event = 0;

    if (snapshot.bytes && waits->count < waits->room)
        DRIVER(request->loader, ASK_READ, request->arguments[0], buffer, CL_FALSE, range.start,
               range_size(range), (uintptr_t)snapshot.bytes, waits->count, waits_list(waits),
               (uintptr_t)&event);
    if (event)
        waits_add(waits, event);
    else
        snapshot_clear(&snapshot);
    return snapshot;
}

/*
 * Makes the call wait for the inspection, if that is needed and safe, and returns whether it does.
 * `implied` says that the program's own wait list has the inspected launch.
 */
static bool follow(struct waits *waits, struct inspection *inspection, bool implied)
{
    const struct request *request = waits->request;
    cl_int status = inspection_poll(inspection);

    if (status <= CL_COMPLETE)
        return false;
    bool gated = order_may_stall();
    bool unflushed = status == CL_QUEUED && call_id(request->call) != ENTRY_clWaitForEvents &&
                     request->arguments[0] != ~inspection->flipped_queue;
    bool ended = __atomic_load_n(&inspection->launch_has_ended, __ATOMIC_RELAXED);
    /* To wait for another queue's launch, the program has to flush that queue itself. */
    bool needs_flush = unflushed && (ended || !implied);

    /* On some drivers a flush waits, so it is no safer than waiting. */
    if (gated && (needs_flush || !(implied || ended)))
        return false;
    if (needs_flush)
        DRIVER(inspection->loader, ASK_FLUSH, ~inspection->flipped_queue);
    DRIVER(inspection->loader, ASK_RETAIN_EVENT, ~inspection->flipped_end);
    waits_add(waits, ~inspection->flipped_end);
    return true;
}

static void follow_event(struct waits *waits, uintptr_t event, bool implied)
{
    struct inspection *inspection = inspection_find(event);

    if (inspection) {
        follow(waits, inspection, implied);
        inspection_drop(inspection);
    }
}

void waits_follow_inspection(struct waits *waits, uintptr_t event)
{
    follow_event(waits, event, false);
}

bool waits_follow(struct waits *waits, const struct buffer *buffer)
{
    struct inspection *last = inspection_last(buffer);
    bool follows = last && (has(waits, ~last->flipped_end) || follow(waits, last, false));

    if (last)
        inspection_drop(last);
    return follows || __atomic_load_n(&buffer->poisoned, __ATOMIC_RELAXED);
}

void waits_open(struct waits *waits, struct request *request, size_t extra)
{
    unsigned position = call_position(request->call, ROLE_WAIT_LIST);
    size_t count = (size_t)request->arguments[position - 1];
    const void *list = as_pointer(request->arguments[position]);
    size_t room = 2 * count + extra;

    *waits = (struct waits){.request = request};
    if (!count != !list)
        return;
    waits->events = room <= LENGTH(waits->few) ? waits->few : memory_map(room * sizeof(uintptr_t));
    if (!waits->events)
        return;
    waits->room = room;
    waits->count = waits->programs = count;
    if (list)
        memcpy(waits->events, list, count * sizeof(uintptr_t));
    for (size_t i = 0; i < count; i++)
        follow_event(waits, waits->events[i], true);
}

void waits_close(struct waits *waits)
{
    for (size_t i = waits->programs; i < waits->count; i++)
        DRIVER(waits->request->loader, ASK_RELEASE_EVENT, waits->events[i]);
    if (waits->events && waits->events != waits->few)
        munmap(waits->events, waits->room * sizeof(uintptr_t));
}
