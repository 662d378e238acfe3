/* SPDX-License-Identifier: MIT */
#include "compare/route_match.h"

#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"

/* A route is tried against so many that have other functions. If none fits, it counts as new. */
#define MOST_CANDIDATES 256

static uint64_t key_for(const struct route *route, bool by_source)
{
    uint64_t key = by_source ? route->source_hash : 0;

    for (unsigned i = 0; i < route->stack->depth; i++)
        key = hash_text(key, route->stack->frames[i]->plain_name);
    return key;
}

static void pair(struct route *old, struct route *new)
{
    old->partner = new;
    new->partner = old;
}

static void pair_equal(const GPtrArray *older, const GPtrArray *newer, bool by_source)
{
    g_autoptr(GHashTable) waiting = keyed_lists_new();

    /* Backwards, so that taking from the end of a list keeps the order of lines. */
    for (guint i = older->len; i-- > 0;)
        if (!((const struct route *)older->pdata[i])->partner)
            keyed_append(waiting, key_for(older->pdata[i], by_source), older->pdata[i]);
    FOR_EACH(struct route, new, newer) {
        GPtrArray *list = new->partner ? NULL : keyed_get(waiting, key_for(new, by_source));
        if (list && list->len)
            pair(g_ptr_array_steal_index(list, list->len - 1), new);
    }
}

/* Tail calls, a cut stack or a function that was split off add or drop callers, but swap none. */
static bool lies_within(const struct stack *shorter, const struct stack *longer)
{
    unsigned found = 0;

    for (unsigned i = 0; i < longer->depth && found < shorter->depth; i++)
        found += longer->frames[i]->plain_name == shorter->frames[found]->plain_name;
    return found == shorter->depth;
}

static void pair_similar(const GPtrArray *older, const GPtrArray *newer)
{
    g_autoptr(GPtrArray) left = g_ptr_array_new();

    FOR_EACH(struct route, old, older)
        if (!old->partner && left->len < MOST_CANDIDATES)
            g_ptr_array_add(left, old);
    FOR_EACH(struct route, new, newer)
        FOR_EACH(struct route, old, left)
            if (!new->partner && !old->partner &&
                (lies_within(old->stack, new->stack) || lies_within(new->stack, old->stack)))
                pair(old, new);
}

void routes_pair(const GPtrArray *older, const GPtrArray *newer)
{
    pair_equal(older, newer, true);
    pair_equal(older, newer, false);
    pair_similar(older, newer);
}
