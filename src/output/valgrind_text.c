/* SPDX-License-Identifier: MIT */
/* Memcheck's text log. CTest and many scripts search it for its sentences. */
#include "output/valgrind_log.h"

#include "util/array.h"
#include "util/text.h"

#include <string.h>

G_GNUC_PRINTF(3, 4)
static void say(const struct valgrind_log *log, GString *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    text_line(out, "==%" G_GUINT64_FORMAT "== %s", log->part.pid, text);
}

static void skip_line(const struct valgrind_log *log, GString *out)
{
    say(log, out, "%s", "");
}

static char *source_path(const struct valgrind_log *log, const struct frame *frame)
{
    const GPtrArray *prefixes = log->style->path_prefixes;

    if (!prefixes || !prefixes->len)
        return g_strdup(frame->file);
    g_autofree char *path = frame_path(frame);
    FOR_EACH(const char, prefix, prefixes) {
        const char *found = strstr(path, prefix);
        if (found)
            return g_strdup(found + strlen(prefix));
    }
    return g_steal_pointer(&path);
}

static char *place_of(const struct valgrind_log *log, const struct frame *frame)
{
    if (!frame->file)
        return frame->object ? g_strdup_printf(" (in %s)", frame->object) : g_strdup("");
    g_autofree char *path = source_path(log, frame);
    return g_strdup_printf(" (%s:%u)", path, frame->line);
}

static void write_stack(const struct valgrind_log *log, const struct stack *stack, GString *out)
{
    for (unsigned i = 0; stack && i < stack->depth; i++) {
        const struct frame *frame = stack->frames[i];
        const char *function = valgrind_log_function(log, frame);
        g_autofree char *place = place_of(log, frame);
        say(log, out, "   %s 0x%" G_GINT64_MODIFIER "X: %s%s", i ? "by" : "at", frame->ip,
            function ? function : "???", place);
    }
}

/* CTest counts a defect for each line that has a pair's first phrase and then its second. */
static const char *const ctests_phrases[][2] = {
    {"Invalid read of size ", ""},
    {"Invalid write of size ", ""},
    {"Jump to the invalid address ", ""},
    {"Invalid free() / delete / delete[]", ""},
    {"Mismatched free() / delete / delete []", ""},
    {"Use of uninitialised value of size ", ""},
    {"Conditional jump or move depends on uninitialised value(s)", ""},
    {"Syscall param ", " uninitialised"},
    {"Syscall param ", " contains unaddressable byte(s)"},
    {"Syscall param ", " points to unaddressable byte(s)"},
};

/* Where the text has an error that CTest would count, or NULL. */
static char *find_defect(const char *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ctests_phrases); i++) {
        char *found = strstr(text, ctests_phrases[i][0]);
        if (found && strstr(found, ctests_phrases[i][1]))
            return found;
    }
    return NULL;
}

/* Writes a line that may quote an error, lower-cased so that CTest does not count it again. */
static void say_aside(const struct valgrind_log *log, GString *out, const char *indent,
                      const char *text)
{
    g_autofree char *copy = g_strdup(text);

    for (char *defect; (defect = find_defect(copy));)
        *defect = g_ascii_tolower(*defect);
    say(log, out, "%s%s", indent, copy);
}

static void write_record(const struct valgrind_log *log, const struct valgrind_record *record,
                         const char *sentence, GString *out)
{
    const struct valgrind_style *style = log->style;

    if (style->markers[0])
        say(log, out, "%s", style->markers[0]);
    say(log, out, "%s", sentence);
    write_stack(log, record->stack, out);
    for (guint i = 0; i < record->details->len; i++) {
        const struct valgrind_detail *detail =
            &g_array_index(record->details, struct valgrind_detail, i);
        say_aside(log, out, " ", detail->text);
        write_stack(log, detail->stack, out);
    }
    if (!record->leak && !find_defect(sentence))
        say(log, out, " vgcl: CTest knows no such error, so for it: Invalid read of size 0");
    skip_line(log, out);
    if (style->markers[1])
        say(log, out, "%s", style->markers[1]);
    if (style->suppressions && record->rule_kind)
        valgrind_log_write_rule(record, out);
}

static void write_preamble(const struct valgrind_log *log, GString *out)
{
    FOR_EACH(const char, line, log->preamble)
        say_aside(log, out, "", line);
    if (log->part.parent_pid)
        say(log, out, "Parent PID: %" G_GUINT64_FORMAT, log->part.parent_pid);
    skip_line(log, out);
}

static void write_crash(const struct valgrind_log *log, GString *out)
{
    say(log, out, "Process terminating with default action of signal %d (%s)", log->signal,
        log->part.process->signal);
    write_stack(log, log->crash, out);
    skip_line(log, out);
}

static void write_amount(const struct valgrind_log *log, const char *label,
                         const struct tally *tally, GString *out)
{
    say(log, out, "%18s: %s bytes in %s blocks", label, text_count(tally->bytes).text,
        text_count(tally->count).text);
}

static void write_heap_summary(const struct valgrind_log *log, GString *out)
{
    struct tally in_use = log->suppressed_leaks;

    for (unsigned i = 0; i < LEAK_KIND_COUNT; i++)
        tally_add(&in_use, &log->leaked[i]);
    say(log, out, "HEAP SUMMARY:");
    write_amount(log, "in use at exit", &in_use, out);
    skip_line(log, out);
}

static void write_summaries(const struct valgrind_log *log, GString *out)
{
    if (!log->style->no_leak_summary) {
        say(log, out, "LEAK SUMMARY:");
        for (unsigned i = 0; i < LEAK_KIND_COUNT; i++)
            write_amount(log, valgrind_leak_words((enum leak_kind)(1U << i)), &log->leaked[i], out);
        write_amount(log, "suppressed", &log->suppressed_leaks, out);
        skip_line(log, out);
    }
    say(log, out,
        "ERROR SUMMARY: %" G_GUINT64_FORMAT " errors from %" G_GUINT64_FORMAT
        " contexts (suppressed: %" G_GUINT64_FORMAT " from %" G_GUINT64_FORMAT ")",
        log->error_total.count, log->error_total.records, log->suppressed_errors.count,
        log->suppressed_errors.records);
}

void valgrind_text_write(const struct valgrind_log *log, GString *out)
{
    bool quiet = log->style->quiet;

    if (!quiet)
        write_preamble(log, out);
    FOR_EACH(const struct valgrind_record, record, log->errors)
        write_record(log, record, record->sentence, out);
    if (log->crash)
        write_crash(log, out);
    if (!quiet)
        write_heap_summary(log, out);
    for (guint i = 0; i < log->losses->len; i++) {
        g_autofree char *sentence = valgrind_log_loss_sentence(log, i);
        write_record(log, log->losses->pdata[i], sentence, out);
    }
    if (!quiet)
        write_summaries(log, out);
}
