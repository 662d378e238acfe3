/* SPDX-License-Identifier: MIT */
/* A driver's own growth, written up in Markdown for its maker's bug tracker. */
#include "output/format.h"

#include "util/array.h"
#include "util/text.h"

static void write_setting(const struct report *report, GString *out)
{
    for (guint i = 0; i < report->drivers->len; i++) {
        const struct driver *driver = &g_array_index(report->drivers, struct driver, i);
        if (driver->platform && driver->version)
            text_line(out, "    Driver:    %s %s", driver->platform, driver->version);
        text_line(out, "    Library:   %s", driver->object);
    }
    text_line(out, "    Valgrind:  %s",
              report->valgrind_version ? report->valgrind_version : "unknown");
    if (report->command)
        text_line(out, "    Program:   %s", report->command);
    g_string_append(
        out,
        report->all_released
            ? "\nEvery OpenCL create, retain and release call was counted in both runs.\n"
              "The program released every object, so none of this memory is held on its behalf.\n"
            : "\nIt is not proved that the program released every object. Before sending this,\n"
              "make both runs with `vgcl run --save`, and fix any unreleased object.\n");
}

static void write_growth(const struct report *report, const struct finding *finding, GString *out)
{
    g_autofree char *headline = format_headline(report, finding);
    const struct tally *sides[] = {&finding->diff.before, &finding->diff.after};

    g_string_append(out, "\n## Growth\n\n");
    text_line(out, "    Call:      %s", finding->api ? finding->api : "none in the stack");
    text_line(out, "    Rate:      %s", headline);
    for (unsigned i = 0; i < 2; i++) {
        text_printf(out, "    %-10s %s bytes in %s blocks",
                    i ? "Second run:" : "First run:", text_count(sides[i]->bytes).text,
                    text_count(sides[i]->count).text);
        if (report->iterations[1])
            text_printf(out, ", after %s iterations", text_count(report->iterations[i]).text);
        g_string_append_c(out, '\n');
    }
    text_line(out, "    Kind:      %s", finding->kind_name);
    g_string_append(out, finding->evidence.stack->len
                             ? "\nAllocated at:\n\n"
                             : "\nFor the stack, compare logs or saved runs, not JSON reports.\n");
    for (guint i = 0; i < finding->evidence.stack->len; i++) {
        const struct owned_frame *owned =
            &g_array_index(finding->evidence.stack, struct owned_frame, i);
        const struct frame *frame = owned->frame;
        g_autofree char *location = frame_location(frame);
        text_line(out, "    0x%" G_GINT64_MODIFIER "X: %s (%s)", frame->ip,
                  frame->function ? frame->function : "???", location);
        if (owned->owner == OWNER_USER)
            break;
    }
}

void write_vendor_report(const struct report *report, const struct output_options *options,
                         GString *out)
{
    g_autoptr(GPtrArray) listed = format_select(report, options);
    bool any = false;

    g_string_append(out, "# Host memory that grows in the OpenCL driver\n\n");
    write_setting(report, out);
    FOR_EACH(const struct finding, finding, listed) {
        if (finding->verdict == VERDICT_VENDOR && !finding->cause.lead) {
            write_growth(report, finding, out);
            any = true;
        }
    }
    if (!any)
        g_string_append(out, "\nNo growth of the driver's own was found.\n");
}
