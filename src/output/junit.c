/* SPDX-License-Identifier: MIT */
/* JUnit XML, as Jenkins and GitLab read it. A clean run is one passing test. */
#include "output/format.h"

#include "util/array.h"
#include "util/text.h"

static void write_attribute(GString *out, const char *name, const char *value)
{
    g_autoptr(GString) visible = g_string_new(NULL);

    text_append_visible(visible, value);
    g_autofree char *escaped = g_markup_escape_text(visible->str, -1);
    g_string_append_printf(out, " %s=\"%s\"", name, escaped);
}

static void open_case(GString *out, const char *name)
{
    g_string_append(out, "    <testcase classname=\"vgcl\" time=\"0\"");
    write_attribute(out, "name", name);
}

static void write_finding(const struct report *report, const struct finding *finding,
                          const struct output_options *options, GString *out)
{
    struct output_options plain = *options;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *location = frame_location(finding->site);
    g_autofree char *path = format_source_path(finding->site, options);
    g_autofree char *headline = format_headline(report, finding);
    g_autofree char *name = g_strdup_printf("%s at %s [%s]", finding->kind_name, location,
                                            format_id(finding->identity.id).text);
    bool fails = format_fails(report, finding, options);

    plain.colour = false;
    write_text_finding(report, finding, &plain, text);
    g_autofree char *escaped = g_markup_escape_text(text->str, -1);

    open_case(out, name);
    if (path)
        write_attribute(out, "file", path);
    g_string_append(out, fails ? ">\n      <failure" : ">\n      <system-out");
    if (fails) {
        write_attribute(out, "type", finding->kind_name);
        write_attribute(out, "message", headline);
    }
    g_string_append_printf(out, ">%s</%s>\n    </testcase>\n", escaped,
                           fails ? "failure" : "system-out");
}

static void write_run(const struct report *report, GString *out)
{
    open_case(out, report->command ? report->command : "run");
    if (report->complete) {
        g_string_append(out, "/>\n");
        return;
    }
    g_string_append(out, ">\n      <error type=\"Incomplete\"");
    write_attribute(out, "message",
                    report->warnings->len ? report->warnings->pdata[0] : "incomplete");
    g_string_append(out, "/>\n    </testcase>\n");
}

void write_junit(const struct report *report, const struct output_options *options, GString *out)
{
    struct output_options all_failing = *options;
    unsigned failures = 0;

    /* A test report that passes while the command fails would mislead. */
    all_failing.shown |= options->failing;
    g_autoptr(GPtrArray) listed = format_select(report, &all_failing);
    FOR_EACH(const struct finding, finding, listed)
        failures += format_fails(report, finding, options);
    bool whole_run = !listed->len || !report->complete;
    g_autofree char *counts =
        g_strdup_printf("name=\"vgcl\" tests=\"%u\" failures=\"%u\" errors=\"%d\"",
                        listed->len + whole_run, failures, !report->complete);

    g_string_append_printf(
        out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n  <testsuite %s>\n",
        counts, counts);
    FOR_EACH(const struct finding, finding, listed)
        write_finding(report, finding, options, out);
    if (whole_run)
        write_run(report, out);
    g_string_append(out, "  </testsuite>\n</testsuites>\n");
}
