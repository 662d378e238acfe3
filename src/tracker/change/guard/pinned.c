/* SPDX-License-Identifier: MIT */
#include "tracker/change/guard/pinned.h"

#include "tracker/state/store.h"

#include <string.h>

#define MOST_AREAS 16
#define COPIES 256
#define AREA_BYTES (COPIES * sizeof(struct copy))

static struct area {
    any_function through; /* identifies the area's loader; NULL if this entry is unused */
    uintptr_t flipped_context;
    uintptr_t flipped_queue;
    uintptr_t flipped_buffer;
    uintptr_t flipped_memory;
    bool closed;
    bool taken[COPIES];
} areas[MOST_AREAS];

static unsigned closed_count;

#define FOR_EACH_AREA(area) \
    for (struct area * (area) = areas; (area) < areas + MOST_AREAS; (area)++)

static void free_area(const struct loader *loader, const struct area *area)
{
    uintptr_t queue = ~area->flipped_queue;
    uintptr_t buffer = ~area->flipped_buffer;

    if (~area->flipped_memory) {
        DRIVER(loader, ASK_UNMAP, queue, buffer, ~area->flipped_memory, 0, 0, 0);
        DRIVER(loader, ASK_FINISH, queue);
    }
    if (buffer)
        DRIVER(loader, ASK_RELEASE_MEM, buffer);
    if (queue)
        DRIVER(loader, ASK_RELEASE_QUEUE, queue);
}

static bool add_area(const struct area *made)
{
    struct area *place = NULL;

    if (!store_lock())
        return false;
    FOR_EACH_AREA(area)
    if (!area->through)
        place = area;
    if (place)
        *place = *made;
    store_unlock();
    return place != NULL;
}

void pinned_open(const struct loader *loader, uintptr_t context, uintptr_t device)
{
    uintptr_t queue = (uintptr_t)DRIVER(loader, ASK_NEW_QUEUE, context, device, 0, 0);
    uintptr_t buffer = (uintptr_t)DRIVER(
        loader, ASK_BUFFER, context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, AREA_BYTES, 0, 0);
    uintptr_t memory = 0;

    if (queue && buffer)
        memory = (uintptr_t)DRIVER(loader, ASK_MAP, queue, buffer, CL_TRUE,
                                   CL_MAP_READ | CL_MAP_WRITE, 0, AREA_BYTES, 0, 0, 0, 0);
    struct area made = {.through = loader->functions[ASK_UNMAP],
                        .flipped_context = ~context,
                        .flipped_queue = ~queue,
                        .flipped_buffer = ~buffer,
                        .flipped_memory = ~memory};
    if (!memory || !add_area(&made))
        free_area(loader, &made);
}

static struct area *open_area_of(uintptr_t context)
{
    FOR_EACH_AREA(area)
    if (area->through && !area->closed && area->flipped_context == ~context)
        return area;
    return NULL;
}

static bool is_idle(const struct area *area)
{
    return !memchr(area->taken, true, sizeof area->taken);
}

bool pinned_close(uintptr_t context)
{
    if (!store_lock())
        return false;
    struct area *area = open_area_of(context);
    bool busy = area && !is_idle(area);
    if (area) {
        area->closed = true;
        __atomic_fetch_add(&closed_count, 1, __ATOMIC_RELAXED);
    }
    store_unlock();
    return busy;
}

void pinned_sweep(const struct loader *loader)
{
    FOR_EACH_AREA(area)
    {
        if (!__atomic_load_n(&closed_count, __ATOMIC_RELAXED) || !store_lock())
            return;
        struct area was = *area;
        bool ends = was.closed && was.through == loader->functions[ASK_UNMAP] && is_idle(area);
        if (ends) {
            *area = (struct area){0};
            __atomic_fetch_sub(&closed_count, 1, __ATOMIC_RELAXED);
        }
        store_unlock();
        if (ends)
            free_area(loader, &was);
    }
}

struct copy *pinned_take(uintptr_t context)
{
    struct area *area = open_area_of(context);
    bool *place = area ? memchr(area->taken, false, sizeof area->taken) : NULL;

    if (!place)
        return NULL;
    *place = true;
    return (struct copy *)as_pointer(~area->flipped_memory) + (place - area->taken);
}

bool pinned_give_back(const struct copy *copy)
{
    FOR_EACH_AREA(area)
    {
        uintptr_t offset = (uintptr_t)copy - ~area->flipped_memory;
        if (area->through && offset < AREA_BYTES) {
            area->taken[offset / sizeof *copy] = false;
            return true;
        }
    }
    return false;
}

void pinned_reset(void)
{
    memset(areas, 0, sizeof areas);
    closed_count = 0;
}
