/* SPDX-License-Identifier: MIT */
/* Sums the processes up for the report: what ran, what escaped, and what was left out. */
#include "triage/judgement.h"

#include "triage/trend.h"
#include "util/array.h"
#include "util/keyed.h"
#include "util/text.h"

#define LONGEST_COMMAND 100

/* The processes that have the same gap. */
struct affected {
    const struct process *first;
    const struct coverage *coverage; /* that of `first` */
    uint64_t count;
};

static void count_gap(struct affected *gaps, const struct process *process,
                      const struct coverage *coverage)
{
    struct affected *affected = &gaps[coverage->gap];

    if (!affected->count++)
        *affected = (struct affected){process, coverage, 1};
}

static void append_name(GString *text, const struct process *process)
{
    if (!process->run) {
        g_string_append_printf(text, "%s:%" G_GUINT64_FORMAT, process->memcheck.file,
                               process->memcheck.last_line);
        return;
    }
    g_autofree char *command = text_to_utf8(process->command ? process->command : "a child");
    bool is_long = g_utf8_strlen(command, -1) > LONGEST_COMMAND;
    if (is_long)
        *g_utf8_offset_to_pointer(command, LONGEST_COMMAND) = '\0';
    g_string_append_printf(text, "%s%s", command, is_long ? "..." : "");
    if (process->pid)
        g_string_append_printf(text, " (process %" G_GUINT64_FORMAT ")", process->pid);
}

static const char *describe_gap(const struct affected *affected)
{
    const char *cure = gap_cure(affected->coverage->gap);
    g_autoptr(GString) text = g_string_new(NULL);

    append_name(text, affected->first);
    if (affected->count > 1)
        g_string_append_printf(text, " and %s more", text_count(affected->count - 1).text);
    g_string_append_printf(text, ": %s%s%s", coverage_reason(affected->coverage), cure ? "; " : "",
                           cure ? cure : "");
    return intern(text->str);
}

static void report_gaps(const struct log *log, struct report *report, const struct affected *gaps)
{
    g_ptr_array_extend(report->warnings, log->damage, NULL, NULL);
    for (enum gap gap = GAP_NO_LEAK_CHECK; gap < GAP_COUNT; gap++) {
        /* `log->damage` has already reported each damaged log, with the line. */
        if (!gaps[gap].count || gap == GAP_DAMAGED_LOG)
            continue;
        g_ptr_array_add(gap_escapes(gap) ? report->warnings : report->notes,
                        (void *)describe_gap(&gaps[gap]));
        report->narrowed |= !gap_escapes(gap);
    }
    report->complete = !report->warnings->len;
}

static void note_undefined_behaviour(const struct triage *triage)
{
    const char *example = NULL;
    uint64_t count = 0;

    FOR_EACH(const struct process, process, triage->log->processes) {
        example = example ? example : process->memcheck.first_undefined;
        count += process->memcheck.undefined_count;
    }
    if (count)
        report_note(triage->report,
                    "UndefinedBehaviorSanitizer reported %s error%s, %s %s; vgcl does not judge "
                    "those, and -fno-sanitize-recover=undefined makes them fail the program",
                    text_count(count).text, text_plural(count), count > 1 ? "one of them at" : "at",
                    example);
}

static void summarise_coverage(const struct triage *triage)
{
    struct report *report = triage->report;
    struct affected gaps[GAP_COUNT] = {0};
    bool saw_calls = false;
    bool untracked_opencl = false;

    FOR_EACH(const struct process, process, triage->log->processes) {
        if (!process->is_tool || process->host_memory.gap != GAP_NOT_FOLLOWED)
            count_gap(gaps, process, &process->host_memory);
        if (process->objects.gap != process->host_memory.gap)
            count_gap(gaps, process, &process->objects);
        report->sanitizer |= process_is_sanitized(process);
        saw_calls |= process->tracking && process->tracking->saw_calls;
        untracked_opencl |= process->uses_opencl && process->objects.gap == GAP_NO_TRACKER;
    }
    report_gaps(triage->log, report, gaps);
    report->memcheck = log_has_memcheck(triage->log);
    report->tracked = triage->log->runs->len && !gaps[GAP_NO_TRACKER].count &&
                      !gaps[GAP_NOT_ATTACHED].count && !gaps[GAP_TRACKER_LOG_UNWRITABLE].count &&
                      !gaps[GAP_PRIVILEGED].count;
    report->all_released = report->complete && report->tracked && saw_calls &&
                           !triage->leaks->len && !report->live->len;

    if (untracked_opencl)
        report_note(report, "objects were not tracked, and one that stays reachable looks like the "
                            "driver's own memory; 'vgcl run' tracks them");
    if (report->sanitizer)
        report_note(report, "a sanitizer checked host memory; unlike Memcheck, it sees no "
                            "uninitialised values and no use of a region after its unmap");
    if (!report->memcheck && report->tracked && !saw_calls && !gaps[GAP_TRACKER_LOG_DAMAGED].count)
        report_note(report, "the tracker saw no OpenCL call");
}

/* Picks the text that sorts first, so that the order of the inputs does not matter. */
static const char *first_of(const char *a, const char *b)
{
    return !a || (b && g_strcmp0(b, a) < 0) ? b : a;
}

void summarise_input(const struct triage *triage)
{
    const struct log *log = triage->log;
    struct report *report = triage->report;
    const char *plain_command = NULL;
    const char *any_command = NULL;

    FOR_EACH(struct process, process, log->processes) {
        const struct run *run = process->run;
        g_ptr_array_add(report->processes, process);
        if (process->tracking)
            keyed_append(report->by_tracking, (uintptr_t)process->tracking, process);
        report->several_commands |=
            any_command && process->command && process->command != any_command;
        any_command = process->command ? process->command : any_command;
        report->valgrind_version = first_of(report->valgrind_version, process->memcheck.version);
        report->origins |= process->memcheck.origins;
        if (run)
            report->command = first_of(report->command, run->command);
        else if (process_is_main(process))
            plain_command = first_of(plain_command, process->command);
        if (run && !report->resident->len) {
            g_array_append_vals(report->resident, run->resident->data, run->resident->len);
            report->resident_bytes_per_minute =
                trend_of_memory(run->resident, run->last_build).per_minute;
        }
    }
    report->command = report->command ? report->command : plain_command;
    g_array_append_vals(report->drivers, log->drivers->data, log->drivers->len);
    if (!log->drivers->len && log->processes->len) {
        const struct process *any = log->processes->pdata[0];
        const GPtrArray *objects = classifier_drivers(policy_for(triage, any->run)->classifier);
        FOR_EACH(const char, object, objects)
            g_array_append_vals(report->drivers, &(struct driver){.object = object}, 1);
    }
    summarise_coverage(triage);
    note_undefined_behaviour(triage);
    /* A sanitizer keeps freed blocks for a while, and every stack for good. */
    if (report->sanitizer)
        report->resident_bytes_per_minute = 0;
}
