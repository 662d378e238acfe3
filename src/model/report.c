/* SPDX-License-Identifier: MIT */
#include "model/report.h"

#include "util/array.h"
#include "util/keyed.h"

struct report *report_new(void)
{
    struct report *report = g_new0(struct report, 1);
    report->drivers = g_array_new(FALSE, FALSE, sizeof(struct driver));
    report->findings = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    report->live = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    report->gone = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    report->owners = g_array_new(FALSE, FALSE, sizeof(struct owner_total));
    report->ignored = g_array_new(FALSE, FALSE, sizeof(struct ignored));
    report->warnings = g_ptr_array_new();
    report->notes = g_ptr_array_new();
    report->failed_calls = g_array_new(FALSE, FALSE, sizeof(struct failed_call));
    report->processes = g_ptr_array_new();
    report->by_tracking = keyed_lists_new();
    report->pools = pools_new();
    report->resident = g_array_new(FALSE, FALSE, sizeof(struct sample));
    for (enum check check = 0; check < CHECK_COUNT; check++)
        report->checks[check].missed = g_array_new(FALSE, FALSE, sizeof(struct miss));
    return report;
}

void report_free(struct report *report)
{
    if (!report)
        return;
    g_array_unref(report->drivers);
    g_ptr_array_unref(report->findings);
    g_ptr_array_unref(report->live);
    g_ptr_array_unref(report->gone);
    g_array_unref(report->owners);
    g_array_unref(report->ignored);
    g_ptr_array_unref(report->warnings);
    g_ptr_array_unref(report->notes);
    g_array_unref(report->failed_calls);
    g_ptr_array_unref(report->processes);
    g_hash_table_unref(report->by_tracking);
    g_ptr_array_unref(report->pools);
    g_array_unref(report->resident);
    for (enum check check = 0; check < CHECK_COUNT; check++)
        g_array_unref(report->checks[check].missed);
    g_free(report);
}

void report_note(struct report *report, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    array_add_once(report->notes, intern(text));
}

static int by_owner(gconstpointer left, gconstpointer right)
{
    const struct owner_total *a = left;
    const struct owner_total *b = right;

    ORDER_BY(COMPARE(a->verdict, b->verdict));
    ORDER_BY(COMPARE(b->tally.bytes, a->tally.bytes));
    return g_strcmp0(a->name, b->name);
}

static struct tally *owner_tally(struct report *report, enum verdict verdict, const char *name)
{
    struct owner_total wanted = {verdict, name, {0}};

    for (guint i = 0; i < report->owners->len; i++) {
        struct owner_total *owner = &g_array_index(report->owners, struct owner_total, i);
        if (owner->verdict == verdict && owner->name == name)
            return &owner->tally;
    }
    g_array_append_val(report->owners, wanted);
    return &g_array_index(report->owners, struct owner_total, report->owners->len - 1).tally;
}

static void count_ignored(GArray *counts, const struct finding *finding)
{
    struct ignored wanted = {finding->waiver.ignore_rule,
                             finding->object_type ? finding->object_type : finding->kind_name,
                             finding->tally.count};

    for (guint i = 0; i < counts->len; i++) {
        struct ignored *known = &g_array_index(counts, struct ignored, i);
        if (known->rule == wanted.rule && known->object_type == wanted.object_type) {
            known->count += wanted.count;
            return;
        }
    }
    g_array_append_val(counts, wanted);
}

static int by_rule(gconstpointer left, gconstpointer right)
{
    const struct ignored *a = left;
    const struct ignored *b = right;

    ORDER_BY(g_strcmp0(a->rule, b->rule));
    return g_strcmp0(a->object_type, b->object_type);
}

/*
 * Orders findings with one cause, best lead first. A line that created a lost object tells more
 * than a line that retained it. GLib's sort is stable, so ties keep their order.
 */
static int by_weight(gconstpointer left, gconstpointer right)
{
    const struct finding *a = SORTED(left);
    const struct finding *b = SORTED(right);

    ORDER_BY(COMPARE(a->cause.follows, b->cause.follows));
    return COMPARE(finding_lead(a) != a->site, finding_lead(b) != b->site);
}

/*
 * Makes findings with the same cause adjacent, where the first of them was, and picks their lead.
 */
static void gather_by_cause(GPtrArray *findings)
{
    g_autoptr(GHashTable) by_cause =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    guint at = 0;

    FOR_EACH(struct finding, finding, findings) {
        const void *cause = finding->cause.key && finding->verdict == VERDICT_USER
                                ? finding->cause.key
                                : &finding->cause;
        GPtrArray *group = g_hash_table_lookup(by_cause, cause);
        if (!group) {
            g_hash_table_insert(by_cause, (void *)cause, group = g_ptr_array_new());
            g_ptr_array_add(groups, group);
        }
        g_ptr_array_add(group, finding);
    }
    FOR_EACH(GPtrArray, group, groups) {
        g_ptr_array_sort(group, by_weight);
        FOR_EACH(struct finding, finding, group) {
            finding->cause.lead = finding == group->pdata[0] ? NULL : group->pdata[0];
            findings->pdata[at++] = finding;
        }
    }
}

bool report_looked_for(const struct report *report, const struct report *earlier,
                       const struct finding *finding)
{
    bool host = report->memcheck || (report->sanitizer && earlier->sanitizer);
    const struct diagnosis_row *row = diagnosis_of_kind(finding->kind_name);

    switch (finding->kind) {
    case KIND_LEAK:
        return report->lists_losses && (report->memcheck || report->sanitizer);
    case KIND_KERNEL_OVERRUN:
        return finding->tally.records ? host : report->guard;
    case KIND_HOST_MEMORY_IN_USE:
    case KIND_USE_AFTER_UNMAP:
        return report->tracked && report->in_flight &&
               (host || (report->guard && !earlier->memcheck && !earlier->sanitizer));
    case KIND_DEVICE_MEMORY_BUDGET:
        return report->has_device_budget;
    case KIND_CLIENT_CHECK:
        return host && (report->tracked || !finding->api);
    default:
        if (row)
            return report->checks[row->check].state != CHECK_STATE_OFF;
        if (finding->object_type)
            return report->tracked && report->checks[CHECK_OBJECTS].state != CHECK_STATE_OFF;
        return host || !finding->tally.records;
    }
}

void report_add_up(struct report *report)
{
    FOR_EACH(struct finding, finding, report->findings) {
        if (finding->holder && finding->holder->verdict == VERDICT_SUPPRESSED) {
            finding->verdict = VERDICT_SUPPRESSED;
            finding->reason = "It is held by a finding that is suppressed.";
        }
        struct tally tally = {.records = finding->tally.records,
                              .bytes = finding->evidence.record_bytes};
        const char *name = finding->vendor;
        if (finding->verdict == VERDICT_USER)
            name = finding->listed ? NULL : intern("not freed");
        else if (finding->verdict == VERDICT_SUPPRESSED)
            name = NULL;
        report->records += tally.records;
        tally_add(&report->totals[finding->verdict], &tally);
        if (tally.records)
            tally_add(owner_tally(report, finding->verdict, name), &tally);
        report->accepted += finding->waiver.accepted;
        if (finding->waiver.ignore_rule)
            count_ignored(report->ignored, finding);
    }
    g_array_sort(report->ignored, by_rule);
    g_array_sort(report->owners, by_owner);
    g_ptr_array_sort(report->findings, finding_order);
    gather_by_cause(report->findings);
    g_ptr_array_sort(report->live, finding_order);
}
