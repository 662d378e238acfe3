/* SPDX-License-Identifier: MIT */
#include "model/report.h"

#include "util/array.h"

static void context_clear(void *context)
{
    g_array_unref(((struct context *)context)->stack);
}

struct finding *finding_new(void)
{
    struct finding *finding = g_new0(struct finding, 1);
    finding->listed = true;
    finding->stack = g_array_new(FALSE, FALSE, sizeof(struct owned_frame));
    finding->contexts = g_array_new(FALSE, FALSE, sizeof(struct context));
    g_array_set_clear_func(finding->contexts, context_clear);
    finding->retains = g_ptr_array_new();
    finding->members = g_ptr_array_new();
    finding->samples = g_array_new(FALSE, FALSE, sizeof(struct sample));
    finding->held_sites = g_ptr_array_new();
    return finding;
}

void finding_free(struct finding *finding)
{
    if (!finding)
        return;
    g_array_unref(finding->stack);
    g_array_unref(finding->contexts);
    g_ptr_array_unref(finding->retains);
    g_ptr_array_unref(finding->members);
    g_array_unref(finding->samples);
    g_ptr_array_unref(finding->held_sites);
    g_free(finding);
}

void finding_add_context(struct finding *finding, const char *text, GArray *stack)
{
    struct context context = {intern(text), stack};
    g_array_append_val(finding->contexts, context);
}

bool finding_selected(const struct finding *finding, unsigned verdicts)
{
    return finding->listed && (verdicts & VERDICT_BIT(finding->verdict));
}

int finding_order(gconstpointer left, gconstpointer right)
{
    const struct finding *a = SORTED(left);
    const struct finding *b = SORTED(right);
    bool a_leaks = a->object_type || g_str_has_prefix(a->kind, "Leak_");
    bool b_leaks = b->object_type || g_str_has_prefix(b->kind, "Leak_");

    ORDER_BY(COMPARE(a->verdict, b->verdict));
    ORDER_BY(COMPARE(a_leaks, b_leaks));
    if (a->verdict > VERDICT_SUSPECT)
        ORDER_BY(COMPARE(b->tally.bytes, a->tally.bytes));
    ORDER_BY(frame_compare(a->site, b->site));
    ORDER_BY(g_strcmp0(a->kind, b->kind));
    ORDER_BY(g_strcmp0(a->object_type, b->object_type));
    return COMPARE(a->id, b->id);
}

struct report *report_new(void)
{
    struct report *report = g_new0(struct report, 1);
    report->drivers = g_array_new(FALSE, FALSE, sizeof(struct driver));
    report->findings = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    report->live = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    report->gone = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    report->owners = g_array_new(FALSE, FALSE, sizeof(struct owner_total));
    report->warnings = g_ptr_array_new();
    report->notes = g_ptr_array_new();
    report->resident = g_array_new(FALSE, FALSE, sizeof(struct sample));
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
    g_ptr_array_unref(report->warnings);
    g_ptr_array_unref(report->notes);
    g_array_unref(report->resident);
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

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"user",   "suspect", "held",
                                        "vendor", "system",  "suppressed"};
    return names[verdict];
}

enum verdict verdict_parse(const char *name)
{
    enum verdict verdict = VERDICT_USER;

    while (verdict < VERDICT_COUNT && g_strcmp0(name, verdict_name(verdict)) != 0)
        verdict++;
    return verdict;
}

const char *owner_name(enum owner owner)
{
    static const char *const names[] = {"user", "vendor", "system"};
    return names[owner];
}

const char *change_name(enum change change)
{
    static const char *const names[] = {NULL, "new", "grown", "fixed"};
    return names[change];
}
