/* SPDX-License-Identifier: MIT */
#include "model/log_json.h"

void texts_from_json(const json_t *array, GPtrArray *texts)
{
    const json_t *item;
    size_t i;

    json_array_foreach(array, i, item)
        if (json_is_string(item))
            g_ptr_array_add(texts, (void *)intern(json_string_value(item)));
}

json_t *samples_to_json(const GArray *samples)
{
    json_t *pairs = json_array();

    for (guint i = 0; i < samples->len; i++) {
        const struct sample *sample = &g_array_index(samples, struct sample, i);
        json_array_append_new(pairs, json_pack("[fo]", sample->seconds, json_count(sample->value)));
    }
    return pairs;
}

void samples_from_json(const json_t *pairs, GArray *samples)
{
    const json_t *pair;
    size_t i;

    json_array_foreach(pairs, i, pair) {
        json_int_t value = json_integer_value(json_array_get(pair, 1));
        struct sample sample = {json_number_value(json_array_get(pair, 0)),
                                (uint64_t)MAX(value, 0)};
        g_array_append_val(samples, sample);
    }
}

json_t *drivers_to_json(const GArray *drivers)
{
    json_t *array = json_array();

    for (guint i = 0; i < drivers->len; i++) {
        const struct driver *driver = &g_array_index(drivers, struct driver, i);
        json_array_append_new(array, json_pack("{sososo}", "object", json_text(driver->object),
                                               "platform", json_text(driver->platform), "version",
                                               json_text(driver->version)));
    }
    return array;
}

void drivers_from_json(const json_t *array, GArray *drivers)
{
    const json_t *item;
    size_t i;

    json_array_foreach(array, i, item)
        if (json_get_text(item, "object"))
            drivers_add(drivers, json_get_text(item, "object"), json_get_text(item, "platform"),
                        json_get_text(item, "version"));
}

json_t *amount_to_json(struct track_amount amount)
{
    return json_pack("{soso}", "bytes", json_count(amount.bytes), "count",
                     json_count(amount.count));
}

struct track_amount amount_from_json(const json_t *object)
{
    return (struct track_amount){json_get_count(object, "bytes"), json_get_count(object, "count")};
}

json_t *timeline_to_json(const struct pool *pool, const struct holding *holding)
{
    json_t *array = json_array();

    for (unsigned i = 0; i < pool->periods; i++)
        json_array_append_new(array, json_count(holding->timeline[i]));
    return array;
}

json_t *pool_limits_to_json(const struct pool *pool)
{
    return json_pack("{sosososo}", "name", json_text(pool->name), "index", json_count(pool->twin),
                     "capacity", json_count(pool->capacity), "largest_allocation",
                     json_count(pool->largest));
}

struct pool *pool_limits_from_json(const json_t *object, GPtrArray *pools)
{
    const char *name = json_get_text(object, "name");

    return pools_add(pools,
                     &(struct pool){.name = intern(name ? name : "a device"),
                                    .twin = (unsigned)json_get_count(object, "index"),
                                    .capacity = json_get_count(object, "capacity"),
                                    .largest = json_get_count(object, "largest_allocation")});
}

json_t *occurrence_to_json(struct occurrence occurrence)
{
    if (!occurrence.first)
        return json_null();
    return json_pack("{sososb}", "call", json_count(occurrence.first), "calls",
                     json_count(occurrence.calls), "same_callers", occurrence.shares_line);
}

struct occurrence occurrence_from_json(const json_t *object)
{
    return (struct occurrence){json_get_count(object, "call"), json_get_count(object, "calls"),
                               json_get_flag(object, "same_callers")};
}
