/* SPDX-License-Identifier: MIT */
#include "model/route.h"

#include "util/array.h"
#include "util/keyed.h"

unsigned route_shared_frames(const struct route *a, const struct route *b)
{
    unsigned shared = 0;

    while (shared < MIN(a->stack->depth, b->stack->depth) &&
           a->stack->frames[shared]->place == b->stack->frames[shared]->place)
        shared++;
    return shared;
}

int route_order(gconstpointer left, gconstpointer right)
{
    const struct route *a = SORTED(left);
    const struct route *b = SORTED(right);
    unsigned shared = route_shared_frames(a, b);

    if (shared == MIN(a->stack->depth, b->stack->depth))
        return COMPARE(a->stack->depth, b->stack->depth);
    return frame_compare(a->stack->frames[shared], b->stack->frames[shared]);
}

GArray *routes_callers(const GPtrArray *routes)
{
    GArray *callers = g_array_sized_new(FALSE, FALSE, sizeof(struct caller_count), routes->len);
    g_autoptr(GHashTable) by_place = keyed_new(NULL);

    FOR_EACH(const struct route, route, routes) {
        if (route->site + 1 >= route->stack->depth)
            continue;
        const struct frame *frame = route->stack->frames[route->site + 1];
        struct caller_count *caller = keyed_get(by_place, frame->place);
        if (!caller) {
            /* The array was sized for every route, so pointers into it stay valid. */
            g_array_append_vals(callers, &(struct caller_count){frame, 0}, 1);
            caller = &g_array_index(callers, struct caller_count, callers->len - 1);
            keyed_put(by_place, frame->place, caller);
        }
        caller->count += route->count;
    }
    return callers;
}
