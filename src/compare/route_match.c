/* SPDX-License-Identifier: MIT */
#include "compare/route_match.h"

#include "compare/candidates.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"

/* Further out than this, a function may be renamed. */
#define NEAREST_CALLERS 4

enum likeness { FUNCTIONS_AND_SOURCE, FUNCTIONS, NEAREST_FUNCTIONS };

static uint64_t key_for(const struct route *route, enum likeness likeness)
{
    uint64_t key = likeness == FUNCTIONS_AND_SOURCE ? route->source_hash : 0;
    unsigned depth = likeness == NEAREST_FUNCTIONS ? 1 + NEAREST_CALLERS : G_MAXUINT;

    for (unsigned i = 0; i < MIN(route->stack->depth, depth); i++)
        key = hash_text(key, route->stack->frames[i]->plain_name);
    return key;
}

static void pair(struct route *old, struct route *new)
{
    old->partner = new;
    new->partner = old;
}

static bool differ_in_size(const struct route *a, const struct route *b)
{
    return a->size && b->size && a->size != b->size;
}

static void pair_equal(const GPtrArray *older, const GPtrArray *newer, enum likeness likeness)
{
    g_autoptr(GHashTable) waiting = keyed_lists_new();

    /* Backwards, so that taking from the end of a list keeps the order of lines. */
    for (guint i = older->len; i-- > 0;)
        if (!((const struct route *)older->pdata[i])->partner)
            keyed_append(waiting, key_for(older->pdata[i], likeness), older->pdata[i]);
    FOR_EACH(struct route, new, newer) {
        GPtrArray *list = new->partner ? NULL : keyed_get(waiting, key_for(new, likeness));
        if (list && list->len &&
            (likeness != NEAREST_FUNCTIONS || !differ_in_size(list->pdata[list->len - 1], new)))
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

static bool are_similar(const void *candidate, const void *wanted)
{
    const struct route *old = candidate;
    const struct route *new = wanted;

    return !differ_in_size(old, new) &&
           (lies_within(old->stack, new->stack) || lies_within(new->stack, old->stack));
}

static void pair_similar(const GPtrArray *older, const GPtrArray *newer)
{
    g_autoptr(GQueue) left = g_queue_new();

    FOR_EACH(struct route, old, older)
        if (!old->partner)
            g_queue_push_tail(left, old);
    FOR_EACH(struct route, new, newer) {
        struct route *old = new->partner ? NULL : candidates_take(left, are_similar, new);
        if (old)
            pair(old, new);
    }
}

void routes_pair(const GPtrArray *older, const GPtrArray *newer)
{
    pair_equal(older, newer, FUNCTIONS_AND_SOURCE);
    pair_equal(older, newer, FUNCTIONS);
    pair_similar(older, newer);
    pair_equal(older, newer, NEAREST_FUNCTIONS);
}

uint64_t route_key_from(const struct route *route, unsigned index, uint64_t source_hash)
{
    uint64_t key = source_hash;

    for (unsigned i = index; key && i < MIN(route->stack->depth, index + NEAREST_CALLERS); i++)
        key = hash_text(key, route->stack->frames[i]->plain_name);
    return key;
}
