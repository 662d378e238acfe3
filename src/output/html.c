/* SPDX-License-Identifier: MIT */
/* One self-contained page: page.html, with the style, the script and the report put into it. */
#include "output/json_report.h"

#include "util/array.h"
#include "util/embedded.h"

#include <string.h>

/* With every '<' escaped, nothing in the data can end its script element. */
static void append_data(GString *out, const json_t *value)
{
    g_autoptr(GString) text = g_string_new(NULL);

    json_append(text, value, JSON_COMPACT);
    for (const char *p = text->str; *p; p++)
        if (*p == '<')
            g_string_append(out, "\\u003c");
        else
            g_string_append_c(out, *p);
}

/* Folds a stack as the text report does, into pairs of [line, number of frames]. */
static json_t *fold(const GArray *stack)
{
    json_t *lines = json_array();

    for (guint at = 0, count; at < stack->len; at += count) {
        g_autoptr(GString) text = g_string_new(NULL);
        count = write_text_frames(stack, at, text);
        json_array_append_new(
            lines, json_pack("[oo]", json_text(g_strchomp(text->str)), json_count(count)));
    }
    return lines;
}

static json_t *describe(const struct report *report, const struct finding *finding,
                        const struct output_options *options)
{
    json_t *object = json_report_finding(report, finding);
    const GArray *contexts = finding->evidence.contexts;
    g_autofree char *source = finding_quote(finding);
    const char *label = NULL;
    g_autoptr(GPtrArray) retains = format_retains(finding, &label);
    g_autofree char *headline = format_headline(report, finding);
    g_autofree char *occurrence = format_occurrence(finding);

    json_object_set_new(object, "lead", json_report_frame(finding_lead(finding)));
    json_object_set_new(object, "retains", json_report_frames(retains));
    json_object_set_new(object, "retain_label", json_text(label));
    json_object_set_new(object, "source", json_text(source));
    json_object_set_new(object, "summary", json_text(headline));
    json_object_set_new(object, "first", json_text(occurrence));
    json_object_set_new(object, "harmless", json_boolean(format_is_harmless(finding, options)));
    json_object_set_new(object, "lines", fold(finding->evidence.stack));
    for (guint i = 0; i < contexts->len; i++)
        json_object_set_new(json_array_get(json_object_get(object, "related"), i), "lines",
                            fold(g_array_index(contexts, struct context, i).stack));
    if (finding->cause.lead && !report->is_diff)
        json_object_set_new(object, "cause", json_text(finding->cause.reason));
    return object;
}

static void append_findings(GString *out, const struct report *report, const GPtrArray *findings,
                            const struct output_options *options)
{
    const char *separator = "";

    g_string_append_c(out, '[');
    FOR_EACH(const struct finding, finding, findings) {
        g_autoptr(json_t) object = describe(report, finding, options);
        g_string_append(out, separator);
        append_data(out, object);
        separator = ",";
    }
    g_string_append_c(out, ']');
}

static void append_help(GString *out, const GPtrArray *findings)
{
    g_autoptr(json_t) help = json_object();

    FOR_EACH(const struct finding, finding, findings)
        if (!json_object_get(help, finding->kind_name))
            json_object_set_new(help, finding->kind_name, json_text(kind_help(finding->kind_name)));
    append_data(out, help);
}

static void append_report(GString *out, const struct report *report,
                          const struct output_options *options)
{
    g_autoptr(json_t) summary = json_report_summary(report);
    g_autoptr(GPtrArray) listed = format_select(report, options);

    g_string_append(out, "{\"summary\":");
    append_data(out, summary);
    g_string_append(out, ",\"findings\":");
    append_findings(out, report, listed, options);
    g_string_append(out, ",\"help\":");
    append_help(out, listed);
    g_string_append(out, ",\"live\":");
    append_findings(out, report, report->live, options);
    g_string_append_c(out, '}');
}

void write_html(const struct report *report, const struct output_options *options, GString *out)
{
    g_auto(GStrv) parts = g_strsplit(embedded_page_html, "@@", -1);

    for (char **part = parts; *part; part++) {
        if (strcmp(*part, "STYLE") == 0)
            g_string_append(out, embedded_page_css);
        else if (strcmp(*part, "SCRIPT") == 0)
            g_string_append(out, embedded_page_js);
        else if (strcmp(*part, "REPORT") == 0)
            append_report(out, report, options);
        else
            g_string_append(out, *part);
    }
}
