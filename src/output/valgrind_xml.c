/* SPDX-License-Identifier: MIT */
/* Memcheck's XML, in protocol 4, which every reader of it knows. */
#include "output/valgrind_log.h"

#include "util/array.h"
#include "util/text.h"

#include <string.h>

/* Writes nothing for a NULL text. */
static void write_element(GString *out, int depth, const char *name, const char *text)
{
    if (!text)
        return;
    g_autoptr(GString) escaped = g_string_new(NULL);
    text_append_visible(escaped, text);
    /* Quotes stay unescaped, as in Valgrind's XML, for tools that search it without parsing. */
    g_string_replace(escaped, "&", "&amp;", 0);
    g_string_replace(escaped, "<", "&lt;", 0);
    g_string_replace(escaped, ">", "&gt;", 0);
    g_string_append_printf(out, "%*s<%s>%s</%s>\n", 2 * depth, "", name, escaped->str, name);
}

static void write_number(GString *out, int depth, const char *name, uint64_t number)
{
    g_string_append_printf(out, "%*s<%s>%" G_GUINT64_FORMAT "</%s>\n", 2 * depth, "", name, number,
                           name);
}

static void write_stack(const struct valgrind_log *log, const struct stack *stack, GString *out)
{
    g_string_append(out, "  <stack>\n");
    for (unsigned i = 0; i < stack->depth; i++) {
        const struct frame *frame = stack->frames[i];
        g_string_append_printf(out, "    <frame>\n      <ip>0x%" G_GINT64_MODIFIER "X</ip>\n",
                               frame->ip);
        write_element(out, 3, "obj", frame->object);
        write_element(out, 3, "fn", valgrind_log_function(log, frame));
        write_element(out, 3, "dir", frame->dir);
        write_element(out, 3, "file", frame->file);
        if (frame->line)
            write_number(out, 3, "line", frame->line);
        g_string_append(out, "    </frame>\n");
    }
    g_string_append(out, "  </stack>\n");
}

static void write_rule(const struct valgrind_record *record, GString *out)
{
    g_autoptr(GPtrArray) lines = valgrind_record_rule_lines(record);
    g_autoptr(GString) raw = g_string_new(NULL);

    g_string_append(out, "  <suppression>\n");
    write_element(out, 2, "sname", "insert_a_suppression_name_here");
    write_element(out, 2, "skind", record->rule_kind);
    write_element(out, 2, "skaux", record->rule_extra);
    /* An <sframe> cannot be "...", so the rule ends there, which only makes it match more. */
    for (guint i = 0; i < lines->len && strcmp(lines->pdata[i], "...") != 0; i++) {
        const char *line = lines->pdata[i];
        g_string_append(out, "    <sframe>\n");
        write_element(out, 3, *line == 'f' ? "fun" : "obj", strchr(line, ':') + 1);
        g_string_append(out, "    </sframe>\n");
    }
    valgrind_log_write_rule(record, raw);
    g_string_replace(raw, "]]>", "]]?", 0);
    g_string_append_printf(
        out, "    <rawtext>\n<![CDATA[\n%s]]>\n    </rawtext>\n  </suppression>\n", raw->str);
}

static void write_record(const struct valgrind_log *log, const struct valgrind_record *record,
                         guint unique, const char *sentence, GString *out)
{
    g_string_append_printf(out, "<error>\n  <unique>0x%x</unique>\n  <tid>1</tid>\n", unique);
    write_element(out, 1, "kind", record->kind);
    if (record->leak) {
        g_string_append(out, "  <xwhat>\n");
        write_element(out, 2, "text", sentence);
        write_number(out, 2, "leakedbytes", record->size.bytes + record->size.indirect_bytes);
        write_number(out, 2, "leakedblocks", record->size.count);
        g_string_append(out, "  </xwhat>\n");
    } else {
        write_element(out, 1, "what", sentence);
    }
    write_stack(log, record->stack, out);
    for (guint i = 0; i < record->details->len; i++) {
        const struct valgrind_detail *detail =
            &g_array_index(record->details, struct valgrind_detail, i);
        write_element(out, 1, "auxwhat", detail->text);
        if (detail->stack)
            write_stack(log, detail->stack, out);
    }
    if (log->style->suppressions && record->rule_kind)
        write_rule(record, out);
    g_string_append(out, "</error>\n\n");
}

static void write_arguments(const char *name, const char *program, char **arguments, GString *out)
{
    g_string_append_printf(out, "  <%s>\n", name);
    write_element(out, 2, "exe", program);
    for (; arguments && *arguments; arguments++)
        write_element(out, 2, "arg", *arguments);
    g_string_append_printf(out, "  </%s>\n", name);
}

static void write_head(const struct valgrind_log *log, GString *out)
{
    const char *command = log->part.process ? log->part.process->command : NULL;
    g_auto(GStrv) words = g_strsplit(command && *command ? command : "???", " ", -1);
    char **argv = log->style->argv && log->part.is_main ? log->style->argv : words;

    g_string_append(out, "<?xml version=\"1.0\"?>\n\n<valgrindoutput>\n\n"
                         "<protocolversion>4</protocolversion>\n"
                         "<protocoltool>memcheck</protocoltool>\n\n<preamble>\n");
    FOR_EACH(const char, line, log->preamble)
        write_element(out, 1, "line", line);
    g_string_append(out, "</preamble>\n\n");
    write_number(out, 0, "pid", log->part.pid);
    write_number(out, 0, "ppid", log->part.parent_pid);
    write_element(out, 0, "tool", "memcheck");
    write_element(out, 0, "usercomment", log->style->comment);
    g_string_append(out, "\n<args>\n");
    write_arguments("vargv", "vgcl-valgrind", log->style->options, out);
    write_arguments("argv", argv[0], argv + 1, out);
    g_string_append(out, "</args>\n\n");
}

/* A report does not know how long the run took. */
static void write_status(const char *state, GString *out)
{
    g_string_append_printf(
        out, "<status>\n  <state>%s</state>\n  <time>00:00:00:00.000 </time>\n</status>\n\n",
        state);
}

static void write_crash(const struct valgrind_log *log, GString *out)
{
    g_string_append(out, "<fatal_signal>\n  <tid>1</tid>\n");
    write_number(out, 1, "signo", (uint64_t)log->signal);
    write_element(out, 1, "signame", log->part.process->signal);
    write_number(out, 1, "sicode", 0);
    write_stack(log, log->crash, out);
    g_string_append(out, "</fatal_signal>\n\n");
}

static void write_count(uint64_t count, guint unique, GString *out)
{
    g_string_append(out, "  <pair>\n");
    write_number(out, 2, "count", count);
    g_string_append_printf(out, "    <unique>0x%x</unique>\n  </pair>\n", unique);
}

static void write_counts(const struct valgrind_log *log, GString *out)
{
    uint64_t set_aside = log->suppressed_errors.records + log->suppressed_leaks.records;

    g_string_append(out, "<errorcounts>\n");
    for (guint i = 0; i < log->errors->len; i++)
        write_count(((const struct valgrind_record *)log->errors->pdata[i])->size.count, i, out);
    /* Real leaks have no count, so this one tells `vgcl report` of an error that is not listed. */
    for (guint i = 0; i < log->losses->len; i++)
        if (((const struct valgrind_record *)log->losses->pdata[i])->is_escape)
            write_count(1, log->errors->len + i, out);
    g_string_append(out, "</errorcounts>\n\n<suppcounts>\n");
    if (set_aside) {
        g_string_append(out, "  <pair>\n");
        write_number(out, 2, "count", set_aside);
        g_string_append(out, "    <name>set aside by vgcl</name>\n  </pair>\n");
    }
    g_string_append(out, "</suppcounts>\n\n");
}

void valgrind_xml_write(const struct valgrind_log *log, GString *out)
{
    guint unique = 0;

    write_head(log, out);
    write_status("RUNNING", out);
    FOR_EACH(const struct valgrind_record, record, log->errors)
        write_record(log, record, unique++, record->sentence, out);
    if (log->crash)
        write_crash(log, out);
    write_status("FINISHED", out);
    for (guint i = 0; i < log->losses->len; i++) {
        g_autofree char *sentence = valgrind_log_loss_sentence(log, i);
        write_record(log, log->losses->pdata[i], unique++, sentence, out);
    }
    write_counts(log, out);
    g_string_append(out, "</valgrindoutput>\n");
}
