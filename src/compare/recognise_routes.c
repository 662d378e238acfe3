/* SPDX-License-Identifier: MIT */
/*
 * A finding is known if each of its routes is. Whether a helper or its caller has the blame depends
 * on what else a run released, so a route is also sought under the line that made the objects.
 */
#include "compare/recognise.h"

#include "compare/identity.h"
#include "compare/match.h"
#include "util/array.h"
#include "util/hash.h"

/* Callers further out than this may be renamed without making a route new. */
#define NEAREST_CALLERS 4

/*
 * A variant is the sum of a likeness (what paired routes must share) and a scope (where to look).
 */
enum { ALL_AND_SOURCE, ALL_FUNCTIONS, SIMILAR, NEAREST_FUNCTIONS, LIKENESSES };
enum { IN_PARTNER = 0, AT_ORIGINS_SOURCE = LIKENESSES, AT_ORIGINS_LINE = 2 * LIKENESSES };

static bool is_leak(const struct finding *finding)
{
    return finding->kind == KIND_UNRELEASED_OBJECT || finding->kind == KIND_UNMAPPED_REGION ||
           finding->kind == KIND_LEAK;
}

static uint64_t key_of_scope(const struct finding *finding, bool is_old, unsigned variant)
{
    const struct identity *identity = &finding->identity;

    if (variant < AT_ORIGINS_SOURCE)
        return is_old                       ? (uintptr_t)finding
               : finding->match.has_changed ? 0
                                            : (uintptr_t)finding->match.partner;
    if (!finding->object_type && !is_leak(finding))
        return 0;
    return origin_key(identity->origin.group ? identity->origin : identity_of_site(finding),
                      variant < AT_ORIGINS_LINE);
}

static uint64_t hash_functions(uint64_t key, const struct route *route, unsigned first,
                               unsigned count)
{
    for (unsigned i = first; key && i < route->stack->depth && i - first < count; i++)
        key = hash_text(key, route->stack->frames[i]->plain_name);
    return key;
}

static uint64_t key_of_route(const void *thing, bool is_old, unsigned variant)
{
    static const unsigned depths[] = {G_MAXUINT, G_MAXUINT, 0, 1 + NEAREST_CALLERS};
    const struct route *route = thing;
    uint64_t key = route->partner ? 0 : key_of_scope(route->finding, is_old, variant);

    if (key && variant % LIKENESSES == ALL_AND_SOURCE)
        key = hash_number(key, route->source_hash);
    return hash_functions(key, route, 0, depths[variant % LIKENESSES]);
}

/* Tail calls, a cut stack or a function that was split off add or drop callers, but swap none. */
static bool lies_within(const struct stack *shorter, const struct stack *longer)
{
    unsigned found = 0;

    for (unsigned i = 0; i < longer->depth && found < shorter->depth; i++)
        found += longer->frames[i]->plain_name == shorter->frames[found]->plain_name;
    return found == shorter->depth;
}

/* Whether the two findings could not be paired by site, because the blame has moved. */
static bool is_blamed_differently(const struct finding *old, const struct finding *new)
{
    return (old->identity.origin.group ? old->identity.group != new->identity.group
                                       : new->identity.origin.group != 0) &&
           (!old->object_type || !new->object_type || old->object_type == new->object_type) &&
           !has_new_aspect(old, new);
}

static bool pair(void *older, void *newer, G_GNUC_UNUSED unsigned variant)
{
    struct route *old = older;
    struct route *new = newer;

    old->partner = new;
    new->partner = old;
    new->is_known = old->finding->match.is_known = true;
    return true;
}

static bool pair_routes(void *older, void *newer, unsigned variant)
{
    const struct route *old = older;
    const struct route *new = newer;
    unsigned likeness = variant % LIKENESSES;

    return (likeness < SIMILAR || !old->size || !new->size || old->size == new->size) &&
           (likeness != SIMILAR || lies_within(old->stack, new->stack) ||
            lies_within(new->stack, old->stack)) &&
           (variant < AT_ORIGINS_SOURCE || is_blamed_differently(old->finding, new->finding)) &&
           pair(older, newer, variant);
}

/* An optimiser turns "return clCreateBuffer()" into a jump, and the helper's frame is gone. */
static uint64_t key_past_tail_call(const void *thing, bool is_old, unsigned old_has_helper)
{
    const struct route *route = thing;
    const struct identity *identity = &route->finding->identity;
    bool has_helper = is_old == old_has_helper;
    uint64_t source = has_helper               ? route->source_hash
                      : identity->origin.group ? identity->origin.source_hash
                                               : identity->source_hash;

    if (!source || route->partner || !is_leak(route->finding))
        return 0;
    return hash_functions(hash_text(source, route->finding->object_type), route, has_helper,
                          NEAREST_CALLERS);
}

/*
 * Baselines from older versions of vgcl count the routes that they do not list. Here the old item
 * is a finding, and the new item a route.
 */
static uint64_t key_of_untold(const void *thing, bool is_old, unsigned scope)
{
    const struct finding *entry = thing;
    const struct route *route = thing;

    if (is_old)
        return entry->identity.unlisted_routes ? key_of_scope(entry, true, scope) : 0;
    return route->is_known ? 0 : key_of_scope(route->finding, false, scope);
}

static bool pair_untold(void *older, void *newer, unsigned scope)
{
    struct finding *entry = older;
    struct route *new = newer;

    /* A listed route may already account for the entry's whole count. */
    FOR_EACH(const struct route, listed, entry->identity.routes)
        if (listed->partner && listed->partner->count == entry->tally.count)
            return false;
    if (scope != IN_PARTNER && !is_blamed_differently(entry, new->finding))
        return false;
    entry->identity.unlisted_routes--;
    entry->match.is_known = new->is_known = new->finding->match.is_doubtful = true;
    return true;
}

/* An overrun's entry that lists no routes stands for the launches on its own line. */
static uint64_t key_of_launch(const void *thing, bool is_old, unsigned scope)
{
    const struct route *route = thing;
    const struct finding *finding = is_old ? thing : route->finding;

    if (finding->kind != KIND_KERNEL_OVERRUN ||
        (is_old ? finding->identity.routes->len : route->is_known))
        return 0;
    if (scope == IN_PARTNER)
        return is_old || route->stack->frames[0]->place == frame_place(finding->site)
                   ? key_of_scope(finding, is_old, scope)
                   : 0;
    return origin_key(is_old ? identity_of_site(finding)
                             : identity_of_line(finding, route->stack->frames[0]),
                      scope == AT_ORIGINS_SOURCE);
}

static bool pair_launches(void *older, void *newer, unsigned scope)
{
    struct finding *entry = older;
    struct route *new = newer;

    if (scope != IN_PARTNER &&
        (entry->kernel != new->finding->kernel || has_new_aspect(entry, new->finding)))
        return false;
    return entry->match.is_known = new->is_known = true;
}

static GPtrArray *begin_matching(const GPtrArray *findings)
{
    GPtrArray *routes = g_ptr_array_new();

    FOR_EACH(struct finding, finding, findings) {
        FOR_EACH(struct route, route, finding->identity.routes) {
            route->finding = finding;
            route->partner = NULL;
            route->is_known = finding->match.is_known ||
                              (route->self_contained && key_of_scope(finding, false, IN_PARTNER));
            g_ptr_array_add(routes, route);
        }
    }
    return routes;
}

static void conclude(struct finding *finding)
{
    uint64_t count = 0;

    FOR_EACH(const struct route, route, finding->identity.routes) {
        if (!route->is_known)
            return;
        count += route->partner ? route->partner->count : route->count;
    }
    if (finding->match.is_known || !finding->identity.routes->len)
        return;
    finding->match.is_known = true;
    if (finding->match.partner)
        finding->match.partner->match.is_known = true;
    else
        finding->match.known.count = count;
}

void recognise_routes(const GPtrArray *older, const GPtrArray *newer)
{
    static const struct anchor tail_calls[] = {{key_past_tail_call, pair, false},
                                               {key_past_tail_call, pair, true}};
    g_autoptr(GPtrArray) old_routes = begin_matching(older);
    g_autoptr(GPtrArray) new_routes = begin_matching(newer);

    for (unsigned scope = IN_PARTNER; scope <= AT_ORIGINS_LINE; scope += LIKENESSES) {
        for (unsigned variant = scope; variant < scope + LIKENESSES; variant++)
            match(old_routes, new_routes, &(struct anchor){key_of_route, pair_routes, variant}, 1);
        match(older, new_routes, &(struct anchor){key_of_untold, pair_untold, scope}, 1);
        match(older, new_routes, &(struct anchor){key_of_launch, pair_launches, scope}, 1);
    }
    match(old_routes, new_routes, tail_calls, G_N_ELEMENTS(tail_calls));
    FOR_EACH(struct finding, finding, newer)
        conclude(finding);
}
