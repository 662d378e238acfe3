/* SPDX-License-Identifier: MIT */
#include "output/device_memory.h"

#include "model/status.h"
#include "util/array.h"
#include "util/text.h"

#define MOST_LINES 12

const char *describe_shortage(const struct pool *pool)
{
    const struct shortage *shortage = &pool->shortage;
    g_autoptr(GString) text = g_string_new(shortage->api);

    if (shortage->requested)
        g_string_append_printf(
            text, " %s %s%s",
            g_str_has_prefix(shortage->api, "clEnqueue") ? "needed another" : "asked for",
            text_size(shortage->requested).text, shortage->is_refused ? " and" : "");
    if (shortage->is_pending)
        g_string_append(text, " when the process died, perhaps for want of memory");
    else if (!shortage->is_refused)
        g_string_append_printf(text, ", %s",
                               shortage->requested > pool->largest
                                   ? "more than one allocation may have"
                                   : "more than the device had left");
    else if (shortage->status)
        g_string_append_printf(text, " failed with %s", status_name(shortage->status));
    else
        g_string_append(text, " failed");
    if (pool->capacity)
        g_string_append_printf(text, "; %s has %s, and allows %s at once", pool->name,
                               text_size(pool->capacity).text, text_size(pool->largest).text);
    return intern(text->str);
}

static void append_line(const struct holding *line, GString *out)
{
    g_autofree char *location = frame_location(line->site);

    if (line->site && line->site->plain_name)
        text_line(out, "  %s in %s", location, line->site->plain_name);
    else
        text_line(out, "  %s", line->api ? location : "other lines");
}

static void write_table(const struct pool *pool, enum figure figure, const char *heading,
                        GString *out)
{
    g_autoptr(GPtrArray) lines = pool_rank(pool, figure);
    uint64_t rest = 0;

    /* Memory that was never used has a table of its own. */
    for (guint i = lines->len; figure == FIGURE_IDLE && i-- > 0;) {
        const struct holding *line = lines->pdata[i];
        if (line->figures[FIGURE_UNUSED].bytes >= line->figures[FIGURE_IDLE].bytes)
            g_ptr_array_remove_index(lines, i);
    }
    if (lines->len)
        text_line(out, "%s", heading);
    for (guint i = 0; i < lines->len; i++) {
        const struct holding *line = lines->pdata[i];
        struct track_amount amount = line->figures[figure];
        if (i >= MOST_LINES) {
            rest += amount.bytes;
            continue;
        }
        text_printf(out, "  %12s %7s object%-1s", text_size(amount.bytes).text,
                    text_count(amount.count).text, text_plural(amount.count));
        append_line(line, out);
    }
    if (rest)
        text_line(out, "  %12s from %u more, which the JSON report lists", text_size(rest).text,
                  lines->len - MOST_LINES);
}

static void write_shortage(const struct pool *pool, GString *out)
{
    g_autofree char *location = frame_location(pool->shortage.site);

    text_line(out, "%s: %s: %s", location,
              pool->shortage.is_refused ? "out of device memory" : "note", describe_shortage(pool));
    write_table(pool, FIGURE_SHORTAGE,
                intern_printf("Alive then, %s in all:", text_size(pool->shortage.alive).text), out);
}

static void write_usage(const struct pool *pool, bool has_shortage, GString *out)
{
    /* A shortage at the peak has shown this table already, and programs mostly stop after one. */
    if (!has_shortage || pool->peak != pool->shortage.alive) {
        write_table(
            pool, FIGURE_PEAK,
            intern_printf("Alive at the peak of %s on %s:", text_size(pool->peak).text, pool->name),
            out);
        write_table(pool, FIGURE_IDLE,
                    "Held across the peak, but used by no command after it:", out);
    }
    write_table(pool, FIGURE_UNUSED, "Used by no command at all:", out);
}

static uint64_t change_of(const struct holding *line)
{
    uint64_t before = line->figures[FIGURE_BEFORE].bytes;
    uint64_t after = line->figures[FIGURE_PEAK].bytes;

    return MAX(before, after) - MIN(before, after);
}

static int by_change(gconstpointer left, gconstpointer right)
{
    const struct holding *a = SORTED(left);
    const struct holding *b = SORTED(right);

    ORDER_BY(COMPARE(change_of(b), change_of(a)));
    return frame_compare(a->site, b->site);
}

static void write_changes(const struct pool *pool, GString *out)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new();

    FOR_EACH(struct holding, line, pool->holdings)
        if (change_of(line))
            g_ptr_array_add(lines, line);
    g_ptr_array_sort(lines, by_change);
    if (lines->len)
        text_line(out, "The peak on %s went from %s to %s:", pool->name,
                  text_size(pool->peak_before).text, text_size(pool->peak).text);
    for (guint i = 0; i < MIN(lines->len, MOST_LINES); i++) {
        const struct holding *line = lines->pdata[i];
        text_printf(out, "  %12s to %-12s", text_size(line->figures[FIGURE_BEFORE].bytes).text,
                    text_size(line->figures[FIGURE_PEAK].bytes).text);
        append_line(line, out);
    }
    if (lines->len > MOST_LINES)
        text_line(out, "  and %u more, which the JSON report lists", lines->len - MOST_LINES);
}

void write_text_pools(const struct report *report, const struct output_options *options,
                      GString *out)
{
    FOR_EACH(const struct pool, pool, report->pools) {
        size_t start = out->len;
        bool has_shortage = pool->shortage.api && !report->is_diff;
        if (has_shortage)
            write_shortage(pool, out);
        if (options->device_memory || (has_shortage && pool->shortage.is_refused))
            write_usage(pool, has_shortage, out);
        if (pool->peak_before)
            write_changes(pool, out);
        if (out->len > start)
            g_string_append_c(out, '\n');
    }
}

void write_text_peaks(const struct report *report, GString *out)
{
    FOR_EACH(const struct pool, pool, report->pools) {
        if (report->is_diff || !pool->peak || pools_find(report->pools, pool) != pool)
            continue;
        text_printf(out, "device memory: peak %s", text_size(pool->peak).text);
        if (pool->capacity)
            text_printf(out, " of %s", text_size(pool->capacity).text);
        text_line(out, " on %s", pool->name);
    }
}
