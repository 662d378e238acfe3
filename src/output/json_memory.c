/* SPDX-License-Identifier: MIT */
#include "output/device_memory.h"

#include "model/log_json.h"
#include "model/status.h"
#include "output/json_report.h"
#include "util/array.h"

#define MOST_TIMELINES 8

static json_t *write_figure(const struct pool *pool, enum figure figure)
{
    g_autoptr(GPtrArray) lines = pool_rank(pool, figure);
    json_t *sites = json_array();
    uint64_t bytes = 0;

    FOR_EACH(const struct holding, line, lines) {
        json_t *item = amount_to_json(line->figures[figure]);
        uint64_t source = figure == FIGURE_PEAK ? holding_source(line) : 0;
        json_object_set_new(item, "site", json_report_frame(line->site));
        json_object_set_new(item, "api", json_text(line->api));
        if (source)
            json_object_set_new(item, "source", json_string(format_id(source).text));
        json_array_append_new(sites, item);
        bytes += line->figures[figure].bytes;
    }
    return json_pack("{soso}", "bytes", json_count(bytes), "sites", sites);
}

static json_t *write_shortage(const struct pool *pool)
{
    if (!pool || !pool->shortage.api)
        return json_null();
    const struct shortage *shortage = &pool->shortage;
    json_t *object = write_figure(pool, FIGURE_SHORTAGE);

    json_object_update_new(
        object,
        json_pack("{sososososbsososo}", "requested", json_count(shortage->requested), "api",
                  json_text(shortage->api), "site", json_report_frame(shortage->site), "status",
                  json_text(shortage->status ? status_name(shortage->status) : NULL), "refused",
                  shortage->is_refused, "capacity", json_count(pool->capacity),
                  "largest_allocation", json_count(pool->largest), "summary",
                  json_text(describe_shortage(pool))));
    return object;
}

static uint64_t highest_of(const struct holding *line)
{
    uint64_t highest = 0;

    for (size_t i = 0; i < TRACK_PERIODS; i++)
        highest = MAX(highest, line->timeline[i]);
    return highest;
}

static int by_height(gconstpointer left, gconstpointer right)
{
    const struct holding *a = SORTED(left);
    const struct holding *b = SORTED(right);

    ORDER_BY(COMPARE(!a->site, !b->site));
    ORDER_BY(COMPARE(highest_of(b), highest_of(a)));
    return frame_compare(a->site, b->site);
}

static json_t *write_timeline(const struct pool *pool)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    json_t *series = json_array();
    struct holding rest = {0};

    FOR_EACH(struct holding, line, pool->holdings)
        if (highest_of(line))
            g_ptr_array_add(lines, line);
    g_ptr_array_sort(lines, by_height);
    while (lines->len > MOST_TIMELINES ||
           (lines->len && !((const struct holding *)lines->pdata[lines->len - 1])->site))
        holding_add(&rest, g_ptr_array_steal_index(lines, lines->len - 1));
    if (highest_of(&rest))
        g_ptr_array_add(lines, &rest);
    FOR_EACH(const struct holding, line, lines)
        json_array_append_new(series, json_pack("{soso}", "site", json_report_frame(line->site),
                                                "bytes", timeline_to_json(pool, line)));
    return json_pack("{sfso}", "period_seconds", (double)pool->period_milliseconds / 1000, "sites",
                     series);
}

static json_t *write_pool(const struct pool *pool)
{
    json_t *object = pool_limits_to_json(pool);

    json_object_set_new(object, "command", json_text(pool->command));
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        if (figure != FIGURE_BEFORE || pool->peak_before)
            json_object_set_new(object, figure_name(figure),
                                figure == FIGURE_SHORTAGE ? write_shortage(pool)
                                                          : write_figure(pool, figure));
    json_object_set_new(object, "timeline", write_timeline(pool));
    return object;
}

json_t *json_report_device_memory(const struct report *report)
{
    if (!report->pools->len)
        return json_null();
    json_t *devices = json_array();

    FOR_EACH(const struct pool, pool, report->pools)
        json_array_append_new(devices, write_pool(pool));
    return json_pack("{sbsOsoso}", "budgeted", report->has_device_budget, "peak",
                     json_object_get(json_array_get(devices, 0), "peak"), "at_failure",
                     write_shortage(pools_find_short(report->pools)), "devices", devices);
}
