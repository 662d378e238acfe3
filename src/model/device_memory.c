/* SPDX-License-Identifier: MIT */
#include "model/device_memory.h"

#include "model/source_line.h"
#include "util/array.h"

static void holding_free(void *holding)
{
    g_ptr_array_unref(((struct holding *)holding)->releases);
    g_free(holding);
}

static void pool_free(void *pool)
{
    g_ptr_array_unref(((struct pool *)pool)->holdings);
    g_free(pool);
}

GPtrArray *pools_new(void)
{
    return g_ptr_array_new_with_free_func(pool_free);
}

struct pool *pools_add(GPtrArray *pools, const struct pool *model)
{
    struct pool *pool = g_memdup2(model, sizeof *model);

    pool->holdings = g_ptr_array_new_with_free_func(holding_free);
    g_ptr_array_add(pools, pool);
    return pool;
}

struct pool *pools_find(const GPtrArray *pools, const struct pool *like)
{
    FOR_EACH(struct pool, pool, pools)
        if (pool->name == like->name && pool->twin == like->twin)
            return pool;
    return NULL;
}

const struct pool *pools_find_short(const GPtrArray *pools)
{
    const struct pool *found = NULL;

    FOR_EACH(const struct pool, pool, pools)
        if (pool->shortage.api &&
            (!found || (pool->shortage.is_refused && !found->shortage.is_refused)))
            found = pool;
    return found;
}

struct holding *pool_add_holding(struct pool *pool)
{
    struct holding *holding = g_new0(struct holding, 1);

    holding->stack = stack_intern(NULL, 0);
    holding->releases = g_ptr_array_new();
    g_ptr_array_add(pool->holdings, holding);
    return holding;
}

static int by_figure(gconstpointer left, gconstpointer right, void *data)
{
    const struct holding *a = SORTED(left);
    const struct holding *b = SORTED(right);
    enum figure figure = *(const enum figure *)data;

    ORDER_BY(COMPARE(b->figures[figure].bytes, a->figures[figure].bytes));
    return frame_compare(a->site, b->site);
}

GPtrArray *pool_rank(const struct pool *pool, enum figure figure)
{
    GPtrArray *ranked = g_ptr_array_new();

    FOR_EACH(struct holding, holding, pool->holdings)
        if (holding->figures[figure].bytes)
            g_ptr_array_add(ranked, holding);
    g_ptr_array_sort_with_data(ranked, by_figure, &figure);
    return ranked;
}

void holding_add(struct holding *sum, const struct holding *part)
{
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        sum->figures[figure].bytes += part->figures[figure].bytes;
        sum->figures[figure].count += part->figures[figure].count;
    }
    for (size_t i = 0; i < TRACK_PERIODS; i++)
        sum->timeline[i] += part->timeline[i];
}

uint64_t holding_source(const struct holding *holding)
{
    return holding->source_hash ? holding->source_hash : source_line_hash(holding->site);
}

const char *figure_name(enum figure figure)
{
    static const char *const names[] = {"peak", "at_failure", "never_used", "idle", "before"};

    return names[figure];
}
