/* SPDX-License-Identifier: MIT */
#include "model/report.h"

#include "util/array.h"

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
