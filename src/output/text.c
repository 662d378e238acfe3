/* SPDX-License-Identifier: MIT */
/* The text report: the findings, then what was set aside, then one line of summary. */
#include "output/format.h"

#include "model/status.h"
#include "output/device_memory.h"
#include "util/array.h"
#include "util/text.h"

#define MOST_LINES 20

static void write_live(const struct report *report, GString *out)
{
    if (!report->live->len)
        return;
    g_string_append(out, "Alive when the program stopped or was last seen, and so not leaks:\n");
    for (guint i = 0; i < MIN(report->live->len, MOST_LINES); i++) {
        const struct finding *live = report->live->pdata[i];
        g_autofree char *location = frame_location(live->site);
        text_printf(out, "  %s: %s, from %s", location, live->summary, live->api);
        if (live->growth.per_minute > 0)
            text_printf(out, "; they pile up at about %.0f a minute", live->growth.per_minute);
        g_string_append_c(out, '\n');
    }
    if (report->live->len > MOST_LINES)
        text_line(out, "  and %u more, which the JSON report lists",
                  report->live->len - MOST_LINES);
    g_string_append_c(out, '\n');
}

static bool is_shortage(const struct report *report, const struct failed_call *call)
{
    FOR_EACH(const struct pool, pool, report->pools)
        if (pool->shortage.api == call->api && call->status == status_name(pool->shortage.status))
            for (unsigned i = 0; i < pool->shortage.stack->depth; i++)
                if (frame_place(pool->shortage.stack->frames[i]) == frame_place(call->site))
                    return true;
    return false;
}

static void write_failed_calls(const struct report *report, GString *out)
{
    g_autoptr(GPtrArray) calls = g_ptr_array_new();

    for (guint i = 0; !report->is_diff && i < report->failed_calls->len; i++)
        if (!is_shortage(report, &g_array_index(report->failed_calls, struct failed_call, i)))
            g_ptr_array_add(calls, &g_array_index(report->failed_calls, struct failed_call, i));
    if (!calls->len)
        return;
    g_string_append(out, "OpenCL calls that failed, which may be on purpose:\n");
    for (guint i = 0; i < MIN(calls->len, MOST_LINES); i++) {
        const struct failed_call *call = calls->pdata[i];
        g_autofree char *location = frame_location(call->site);
        text_printf(out, "  %s: %s gave %s", location, call->api, call->status);
        if (call->count > 1)
            text_printf(out, " (%s times)", text_count(call->count).text);
        if (call->explanation)
            text_printf(out, ": %s", call->explanation);
        g_string_append_c(out, '\n');
    }
    if (calls->len > MOST_LINES)
        text_line(out, "  and %u more, which the JSON report lists", calls->len - MOST_LINES);
    g_string_append_c(out, '\n');
}

static void write_gone(const struct report *report, GString *out)
{
    if (!report->gone->len)
        return;
    g_string_append(out, "In the baseline, but no longer found:\n");
    FOR_EACH(const struct finding, entry, report->gone) {
        g_autofree char *location = frame_location(entry->site);
        text_line(out, "  %s: %s [%s]", location, entry->summary,
                  format_id(entry->identity.id).text);
    }
    g_string_append_c(out, '\n');
}

static void write_outgrown(const struct report *report, GString *out)
{
    bool any = false;

    FOR_EACH(const struct finding, finding, report->findings) {
        if (!finding_has_outgrown_baseline(finding))
            continue;
        const struct tally *before = &finding->waiver.before;
        g_autofree char *location = frame_location(finding->site);
        if (!any)
            g_string_append(out, "Accepted by the baseline, but grown much since:\n");
        any = true;
        text_printf(out, "  %s: %s; the count went from %s to %s", location, finding->summary,
                    text_count(before->count).text, text_count(finding->tally.count).text);
        if (before->bytes)
            text_printf(out, ", and it was %s", text_size(before->bytes).text);
        g_string_append_c(out, '\n');
    }
    if (any)
        g_string_append_c(out, '\n');
}

static void write_ignored(const struct report *report, GString *out)
{
    if (!report->ignored->len || report->is_diff)
        return;
    g_string_append(out, "Ignored by a rule:\n");
    for (guint i = 0; i < report->ignored->len; i++) {
        const struct ignored *ignored = &g_array_index(report->ignored, struct ignored, i);
        text_line(out, "  %6s %-17s %s", text_count(ignored->count).text, ignored->object_type,
                  ignored->rule);
    }
    g_string_append_c(out, '\n');
}

static void write_set_aside(const struct report *report, const struct output_options *options,
                            GString *out)
{
    bool any = false;

    for (guint i = 0; !report->is_diff && i < report->owners->len; i++) {
        const struct owner_total *owner = &g_array_index(report->owners, struct owner_total, i);
        bool only_counted = owner->verdict == VERDICT_USER && owner->name;
        if (owner->verdict <= VERDICT_SUSPECT && !only_counted &&
            (options->shown & VERDICT_BIT(owner->verdict)))
            continue;
        if (!any)
            text_line(out, "%-26s %9s %14s", "Set aside", "records", "memory");
        any = true;
        text_line(out, "  %-10s %-13s %9s %14s", verdict_name(owner->verdict),
                  owner->name ? owner->name : "", text_count(owner->tally.records).text,
                  text_size(owner->tally.bytes).text);
    }
    if (any)
        g_string_append_c(out, '\n');
}

static void write_notes(const struct report *report, GString *out)
{
    if (report->resident_bytes_per_minute > 0)
        text_line(out, "note: %smemory climbs by about %s a minute%s",
                  report->objects_flat ? "objects are flat but " : "",
                  text_size((uint64_t)report->resident_bytes_per_minute).text,
                  report->objects_flat
                      ? "; 'vgcl diff' of two runs under Valgrind shows whose it is"
                      : "");
    FOR_EACH(const char, note, report->notes)
        text_line(out, "note: %s", note);
    FOR_EACH(const char, warning, report->warnings)
        text_line(out, "warning: %s", warning);
}

static bool uses_opencl(const struct report *report)
{
    FOR_EACH(const struct process, process, report->processes)
        if (process->uses_opencl)
            return true;
    return false;
}

static void write_unchecked(const struct report *report, GString *out)
{
    const char *label = "not checked:";
    const char *last_cause = NULL;

    for (enum check check = 0; !report->is_diff && check < CHECK_COUNT; check++) {
        const struct check_words *words = check_words(check);
        const struct check_result *result = &report->checks[check];
        if (result->state == CHECK_STATE_COMPLETE || (check != CHECK_HOST && !uses_opencl(report)))
            continue;
        if (result->state == CHECK_STATE_OFF && !(CHECKS_OF_ALL & CHECK_BIT(check)))
            continue;
        /* The bounds check covers all that the guard does, so one line says enough. */
        if (result->state == CHECK_STATE_OFF && check == CHECK_GUARD)
            continue;
        const struct miss *miss =
            result->missed->len ? &g_array_index(result->missed, struct miss, 0) : NULL;
        if (miss)
            text_line(out, "%-12s some of: %s (%s)", label, words->subject,
                      miss->site                  ? "see the notes"
                      : miss->cause == last_cause ? "likewise"
                                                  : miss->cause);
        else
            text_line(out, "%-12s %s (%s)", label, words->subject, words->cure);
        last_cause = miss ? miss->cause : NULL;
        label = "";
    }
}

static void write_diff_summary(const struct report *report, const GPtrArray *listed, GString *out)
{
    unsigned counts[CHANGE_FIXED + 1] = {0};
    double per_iteration = 0;
    uint64_t one_time = 0;
    bool vendor = false;

    FOR_EACH(const struct finding, finding, listed) {
        counts[finding->diff.change]++;
        per_iteration += finding->diff.bytes_per_iteration;
        vendor |= finding->verdict == VERDICT_VENDOR && !finding->cause.lead;
    }
    FOR_EACH(const struct finding, finding, report->findings)
        one_time += finding->diff.one_time_bytes;
    if (vendor)
        g_string_append(out,
                        "note: --vendor-report=FILE writes the driver's growth up for its maker\n");
    text_printf(out, "vgcl: %u new, %u grown, %u fixed", counts[CHANGE_NEW], counts[CHANGE_GROWN],
                counts[CHANGE_FIXED]);
    if (report->iterations[1])
        text_printf(out, "; %s per iteration, and %s once",
                    text_size((uint64_t)(per_iteration + 0.5)).text, text_size(one_time).text);
}

static void write_summary(const struct report *report, const struct output_options *options,
                          GString *out)
{
    const struct pool *short_pool = pools_find_short(report->pools);
    unsigned counts[VERDICT_COUNT] = {0};

    FOR_EACH(const struct finding, finding, report->findings)
        counts[finding->verdict] +=
            finding->listed && !finding->cause.lead && !format_is_harmless(finding, options);
    unsigned faults = counts[VERDICT_USER];
    unsigned suspects = counts[VERDICT_SUSPECT];

    if (faults)
        text_printf(out, "vgcl: %s fault%s of yours", text_count(faults).text, text_plural(faults));
    else if (suspects)
        g_string_append(out, "vgcl: no certain fault");
    else if (report->accepted)
        g_string_append(out, "vgcl: no new fault");
    else
        g_string_append(out, report->complete && !report->narrowed ? "vgcl: no fault of yours"
                                                                   : "vgcl: no fault found");
    if (suspects)
        text_printf(out, ", %s %s suspect%s", faults ? "and" : "but", text_count(suspects).text,
                    text_plural(suspects));
    if (report->records)
        text_printf(out, " in %s record%s", text_count(report->records).text,
                    text_plural(report->records));
    if (report->accepted)
        text_printf(out, "; %s finding%s accepted by the baseline",
                    text_count(report->accepted).text, text_plural(report->accepted));
    if (report->all_released)
        g_string_append(out, "; every OpenCL object was released");
    if (short_pool && short_pool->shortage.is_refused)
        g_string_append(out, "; device memory ran out");
}

void write_text(const struct report *report, const struct output_options *options, GString *out)
{
    g_autoptr(GPtrArray) listed = format_select(report, options);

    for (guint i = 0; i < listed->len; i++) {
        const struct finding *finding = listed->pdata[i];
        const struct finding *next = i + 1 < listed->len ? listed->pdata[i + 1] : NULL;
        if (finding->cause.lead && !report->is_diff)
            write_text_follower(report, finding, options, out);
        else
            write_text_finding(report, finding, options, out);
        if (!next || !next->cause.lead || report->is_diff)
            g_string_append_c(out, '\n');
        else if (!finding->cause.lead)
            text_line(out, "      these %s together: %s",
                      finding_is_of_memory(finding) ? "leak" : "go", finding->cause.reason);
    }
    write_text_pools(report, options, out);
    write_failed_calls(report, out);
    write_live(report, out);
    write_gone(report, out);
    write_outgrown(report, out);
    write_ignored(report, out);
    write_set_aside(report, options, out);
    write_text_peaks(report, out);
    write_notes(report, out);
    write_unchecked(report, out);
    if (report->is_diff)
        write_diff_summary(report, listed, out);
    else
        write_summary(report, options, out);
    g_string_append(out, report->complete ? "\n" : "; incomplete, so this is no pass\n");
}
