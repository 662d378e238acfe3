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

/* CI servers track a test by its name, so the name has no line number, which edits would change. */
static char *name_of(const struct finding *finding)
{
    const struct frame *site = finding->site;
    const char *place = !site            ? NULL
                        : site->function ? site->function
                                         : text_base_name(site->object);

    return g_strdup_printf("%s%s%s [%s]", finding->kind_name, place ? " in " : "",
                           place ? place : "", format_id(finding->identity.id).text);
}

static void write_finding(const struct report *report, const struct finding *finding,
                          const struct output_options *options, GString *out)
{
    struct output_options plain = *options;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *path = format_source_path(finding->site, options);
    g_autofree char *headline = format_headline(report, finding);
    g_autofree char *name = name_of(finding);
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

/* Returns lines that say how the program failed, leaving out a crash that a finding reports. */
static GPtrArray *program_failures(const struct report *report, bool crash_is_told)
{
    GPtrArray *lines = g_ptr_array_new();

    FOR_EACH(const struct process, process, report->processes) {
        const char *command = process->command ? process->command : "the program";
        if (!process_is_main(process) || (crash_is_told && signal_is_crash(process->signal)))
            continue;
        if (process->ending == ENDING_SIGNAL)
            g_ptr_array_add(lines,
                            (void *)intern_printf("%s was ended by %s", command,
                                                  process->signal ? process->signal : "a signal"));
        else if (process->ending == ENDING_EXIT && process->status > 0)
            g_ptr_array_add(
                lines, (void *)intern_printf("%s exited with status %d", command, process->status));
    }
    array_sort_distinct(lines);
    return lines;
}

/*
 * Writes the test case for the run as a whole. GitLab shows only a failure's body, and accepts only
 * one outcome for a test.
 */
static void write_run(const struct report *report, const GPtrArray *failures, GString *out)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_copy(report->warnings, NULL, NULL);
    g_autoptr(GString) body = g_string_new(NULL);
    const char *outcome = report->complete ? "failure" : "error";

    open_case(out, report->command ? report->command : "run");
    if (report->complete && !failures->len) {
        g_string_append(out, "/>\n");
        return;
    }
    g_ptr_array_extend(lines, (GPtrArray *)failures, NULL, NULL);
    if (!report->complete)
        g_ptr_array_add(lines, "Something escaped a check, so this is no pass.");
    FOR_EACH(const char, line, lines)
        text_line(body, "%s", line);
    g_autofree char *escaped = g_markup_escape_text(body->str, -1);
    g_string_append_printf(out, ">\n      <%s", outcome);
    write_attribute(out, "type", report->complete ? "ProgramFailed" : "Incomplete");
    write_attribute(out, "message", lines->pdata[0]);
    g_string_append_printf(out, ">%s</%s>\n    </testcase>\n", escaped, outcome);
}

void write_junit(const struct report *report, const struct output_options *options, GString *out)
{
    struct output_options all_failing = *options;
    unsigned failures = 0;
    bool crash_is_told = false;

    /* A test report that passes while the command fails would mislead. */
    all_failing.shown |= options->failing;
    g_autoptr(GPtrArray) listed = format_select(report, &all_failing);
    FOR_EACH(const struct finding, finding, listed) {
        bool fails = format_fails(report, finding, options);
        failures += fails;
        crash_is_told |= fails && (finding->kind == KIND_FATAL_SIGNAL || finding->evidence.crashed);
    }
    g_autoptr(GPtrArray) of_program = program_failures(report, crash_is_told);
    bool whole_run = !listed->len || !report->complete || of_program->len;
    g_autofree char *counts = g_strdup_printf(
        "name=\"vgcl\" tests=\"%u\" failures=\"%u\" errors=\"%d\"", listed->len + whole_run,
        failures + (report->complete && of_program->len), !report->complete);

    g_string_append_printf(
        out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n  <testsuite %s>\n",
        counts, counts);
    FOR_EACH(const struct finding, finding, listed)
        write_finding(report, finding, options, out);
    if (whole_run)
        write_run(report, of_program, out);
    g_string_append(out, "  </testsuite>\n</testsuites>\n");
}
