/* SPDX-License-Identifier: MIT */
#include "store/pools_json.h"

#include "model/log_json.h"
#include "util/array.h"

static json_t *write_holding(struct frame_table *table, const struct pool *pool,
                             const struct holding *holding)
{
    json_t *releases = json_array();
    json_t *item = json_pack("{sosososo}", "api", json_text(holding->api), "stack",
                             stack_to_json(table, holding->stack), "releases", releases, "timeline",
                             timeline_to_json(pool, holding));

    FOR_EACH(const struct stack, stack, holding->releases)
        json_array_append_new(releases, stack_to_json(table, stack));
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        if (holding->figures[figure].count)
            json_object_set_new(item, figure_name(figure),
                                amount_to_json(holding->figures[figure]));
    return item;
}

static json_t *write_shortage(struct frame_table *table, const struct shortage *shortage)
{
    if (!shortage->api)
        return json_null();
    return json_pack("{sosososososbsb}", "api", json_text(shortage->api), "stack",
                     stack_to_json(table, shortage->stack), "requested",
                     json_count(shortage->requested), "alive", json_count(shortage->alive),
                     "status", json_integer(shortage->status), "refused", shortage->is_refused,
                     "pending", shortage->is_pending);
}

json_t *pools_to_json(struct frame_table *table, const GPtrArray *pools)
{
    json_t *array = json_array();

    FOR_EACH(const struct pool, pool, pools) {
        json_t *holdings = json_array();
        json_t *item = pool_limits_to_json(pool);
        FOR_EACH(const struct holding, holding, pool->holdings)
            json_array_append_new(holdings, write_holding(table, pool, holding));
        json_object_update_new(
            item, json_pack("{sososososo}", "peak", json_count(pool->peak), "periods",
                            json_count(pool->periods), "period_milliseconds",
                            json_count(pool->period_milliseconds), "shortage",
                            write_shortage(table, &pool->shortage), "holdings", holdings));
        json_array_append_new(array, item);
    }
    return array;
}

static void read_holding(struct frame_list *table, const json_t *item, struct holding *holding)
{
    const json_t *releases = json_object_get(item, "releases");
    const json_t *timeline = json_object_get(item, "timeline");

    holding->api = intern(json_get_text(item, "api"));
    holding->stack = stack_from_json(table, json_object_get(item, "stack"));
    for (size_t i = 0; i < json_array_size(releases); i++)
        g_ptr_array_add(holding->releases,
                        (void *)stack_from_json(table, json_array_get(releases, i)));
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        holding->figures[figure] = amount_from_json(json_object_get(item, figure_name(figure)));
    for (size_t i = 0; i < TRACK_PERIODS; i++)
        holding->timeline[i] = (uint64_t)json_integer_value(json_array_get(timeline, i));
}

void pools_from_json(struct frame_list *table, const json_t *array, GPtrArray *pools)
{
    const json_t *item;
    size_t i;

    json_array_foreach(array, i, item) {
        const json_t *shortage = json_object_get(item, "shortage");
        const json_t *holdings = json_object_get(item, "holdings");
        struct pool *pool = pool_limits_from_json(item, pools);

        pool->peak = json_get_count(item, "peak");
        pool->periods = (unsigned)MIN(json_get_count(item, "periods"), TRACK_PERIODS);
        pool->period_milliseconds = json_get_count(item, "period_milliseconds");
        pool->shortage = (struct shortage){
            .api = intern(json_get_text(shortage, "api")),
            .stack = stack_from_json(table, json_object_get(shortage, "stack")),
            .requested = json_get_count(shortage, "requested"),
            .alive = json_get_count(shortage, "alive"),
            .status = (int)json_integer_value(json_object_get(shortage, "status")),
            .is_refused = json_get_flag(shortage, "refused"),
            .is_pending = json_get_flag(shortage, "pending"),
        };
        for (size_t n = 0; n < json_array_size(holdings); n++)
            read_holding(table, json_array_get(holdings, n), pool_add_holding(pool));
    }
}
