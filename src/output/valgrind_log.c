/* SPDX-License-Identifier: MIT */
#include "output/valgrind_log.h"

#include "util/array.h"
#include "util/text.h"

#include <signal.h>
#include <string.h>

GPtrArray *valgrind_log_select(const struct report *report, const struct output_options *options)
{
    struct output_options widened = *options;
    GPtrArray *selected = g_ptr_array_new();

    widened.shown |= options->failing;
    g_autoptr(GPtrArray) listed = format_select(report, &widened);
    /* Tools that read the log count every record as a defect, so harmless ones are left out. */
    FOR_EACH(struct finding, finding, listed)
        if (finding->diff.change != CHANGE_FIXED && !format_is_harmless(finding, options))
            g_ptr_array_add(selected, finding);
    return selected;
}

struct valgrind_part valgrind_log_whole(const struct report *report, const GPtrArray *findings)
{
    const struct process *first = NULL;

    FOR_EACH(const struct process, process, report->processes)
        if (!first || (first->ending == ENDING_EXEC && process->pid == first->pid))
            first = process;
    return (struct valgrind_part){findings, first, first ? first->pid : 0,
                                  first ? first->parent_pid : 0, true};
}

static void write_preamble(struct valgrind_log *log)
{
    const struct report *report = log->report;
    const struct process *process = log->part.process;
    const char *command = log->part.is_main || !process ? report->command : process->command;

    g_ptr_array_add(log->preamble, "Memcheck, a memory error detector");
    g_ptr_array_add(log->preamble,
                    "Filtered by " PACKAGE_STRING ", which lists one record a fault");
    if (report->valgrind_version)
        g_ptr_array_add(log->preamble, (void *)intern_printf("Using Valgrind-%s and LibVEX",
                                                             report->valgrind_version));
    if (command)
        g_ptr_array_add(log->preamble, (void *)intern_printf("Command: %s", command));
    FOR_EACH(const char, note, report->notes)
        if (log->part.is_main)
            g_ptr_array_add(log->preamble, (void *)intern_printf("vgcl: note: %s", note));
}

static struct tally *leaked(struct valgrind_log *log, enum leak_kind kind)
{
    return &log->leaked[leak_kind_index(kind)];
}

static void count_error(struct tally *total, uint64_t occurrences)
{
    tally_add(total, &(struct tally){.records = 1, .count = occurrences});
}

/* Takes ownership of the record, and returns whether it counts as an error. */
static bool add_loss(struct valgrind_log *log, struct valgrind_record *record)
{
    enum leak_kind kind = record->leak;
    unsigned kinds = kind | (record->has_indirect ? LEAK_INDIRECT : 0);

    tally_add(leaked(log, kind), &record->size);
    tally_add(leaked(log, LEAK_INDIRECT), &(struct tally){.count = record->indirect_blocks,
                                                          .bytes = record->size.indirect_bytes});
    if (kinds & log->style->error_leaks)
        count_error(&log->error_total, 1);
    if (kinds & log->style->shown_leaks)
        g_ptr_array_add(log->losses, record);
    else
        valgrind_record_free(record);
    return kinds & log->style->error_leaks;
}

static int signal_number(const char *name)
{
    for (int number = 1; number < NSIG; number++)
        if (g_str_has_prefix(name, "SIG") && g_strcmp0(sigabbrev_np(number), name + 3) == 0)
            return number;
    return 0;
}

static bool takes_as_crash(struct valgrind_log *log, const struct finding *finding)
{
    const struct process *process = log->part.process;

    return !log->crash && process && signal_is_crash(process->signal) &&
           (finding->kind == KIND_FATAL_SIGNAL || finding->evidence.crashed);
}

/* Returns whether it counts as an error. */
static bool add_finding(struct valgrind_log *log, const struct finding *finding)
{
    struct valgrind_record *record = valgrind_record_new(log->report, finding);

    if (record->leak)
        return add_loss(log, record);
    if (takes_as_crash(log, finding)) {
        log->crash = record->stack;
        log->signal = signal_number(log->part.process->signal);
    }
    count_error(&log->error_total, record->size.count);
    g_ptr_array_add(log->errors, record);
    return true;
}

static void count_unlisted(struct valgrind_log *log, const struct output_options *options)
{
    FOR_EACH(const struct finding, finding, log->report->findings) {
        enum leak_kind kind = valgrind_leak_kind(finding);
        if (finding_selected(finding, options->shown | options->failing) ||
            finding->verdict == VERDICT_HELD)
            continue;
        if (finding->verdict == VERDICT_USER && !finding->listed && finding->kind == KIND_LEAK)
            tally_add(leaked(log, kind), &finding->tally);
        else
            tally_add(kind ? &log->suppressed_leaks : &log->suppressed_errors, &finding->tally);
    }
}

static void add_escapes(struct valgrind_log *log)
{
    g_ptr_array_add(log->losses, valgrind_record_of_escapes(log->report));
    count_error(&log->error_total, 1);
    log->fails = true;
}

struct valgrind_log *valgrind_log_new(const struct report *report,
                                      const struct output_options *options,
                                      const struct valgrind_style *style,
                                      const struct valgrind_part *part)
{
    struct valgrind_log *log = g_new(struct valgrind_log, 1);

    *log = (struct valgrind_log){
        .report = report,
        .style = style,
        .part = *part,
        .preamble = g_ptr_array_new(),
        .errors = g_ptr_array_new_with_free_func((GDestroyNotify)valgrind_record_free),
        .losses = g_ptr_array_new_with_free_func((GDestroyNotify)valgrind_record_free),
    };
    write_preamble(log);
    FOR_EACH(const struct finding, finding, part->findings)
        log->fails |= add_finding(log, finding) && format_fails(report, finding, options);
    if (part->is_main)
        count_unlisted(log, options);
    if (part->is_main && !report->complete)
        add_escapes(log);
    return log;
}

void valgrind_log_free(struct valgrind_log *log)
{
    if (!log)
        return;
    g_ptr_array_unref(log->preamble);
    g_ptr_array_unref(log->errors);
    g_ptr_array_unref(log->losses);
    g_free(log);
}

char *valgrind_log_loss_sentence(const struct valgrind_log *log, guint index)
{
    const struct valgrind_record *record = log->losses->pdata[index];
    const struct tally *size = &record->size;
    GString *text = g_string_new(text_count(size->bytes + size->indirect_bytes).text);

    if (size->indirect_bytes)
        g_string_append_printf(text, " (%s direct, %s indirect)", text_count(size->bytes).text,
                               text_count(size->indirect_bytes).text);
    g_string_append_printf(text, " bytes in %s blocks are %s in loss record %s of %s",
                           text_count(size->count).text, valgrind_leak_words(record->leak),
                           text_count(index + 1).text, text_count(log->losses->len).text);
    return g_string_free(text, FALSE);
}

const char *valgrind_log_function(const struct valgrind_log *log, const struct frame *frame)
{
    return log->style->mangled && frame->symbol ? frame->symbol : frame->function;
}

void valgrind_log_write_rule(const struct valgrind_record *record, GString *out)
{
    g_autoptr(GPtrArray) lines = valgrind_record_rule_lines(record);

    g_string_append(out, "{\n   <insert_a_suppression_name_here>\n");
    text_line(out, "   %s", record->rule_kind);
    if (record->rule_extra)
        text_line(out, "   %s", record->rule_extra);
    FOR_EACH(const char, line, lines)
        text_line(out, "   %s", line);
    g_string_append(out, "}\n");
}

static void write_whole(const struct report *report, const struct output_options *options,
                        valgrind_writer *writer, GString *out)
{
    static const struct valgrind_style style = {.shown_leaks = LEAK_ALL, .error_leaks = LEAK_ALL};
    g_autoptr(GPtrArray) findings = valgrind_log_select(report, options);
    struct valgrind_part part = valgrind_log_whole(report, findings);
    struct valgrind_log *log = valgrind_log_new(report, options, &style, &part);

    writer(log, out);
    valgrind_log_free(log);
}

void write_valgrind_text(const struct report *report, const struct output_options *options,
                         GString *out)
{
    write_whole(report, options, valgrind_text_write, out);
}

void write_valgrind_xml(const struct report *report, const struct output_options *options,
                        GString *out)
{
    write_whole(report, options, valgrind_xml_write, out);
}
