/* SPDX-License-Identifier: MIT */
#include "input/lines.h"

#include "input/memcheck/xml_log.h"
#include "input/skim.h"
#include "util/text.h"

#include <string.h>

/* A CI job's output may hold the reports of several tools, so all readers run at once. */
struct readers {
    const struct line_reader *const *table;
    GPtrArray *states; /* one for each entry of the table */
};

/* A forum or a web page turns spaces and apostrophes into typographic ones. */
static void undo_typography(char *line)
{
    char *out = strpbrk(line, "\xc2\xe2");

    if (!out)
        return;
    for (const char *in = out; *in;) {
        if (*in == '\xc2' && g_str_has_prefix(in, "\u00a0")) {
            *out++ = ' ';
            in += strlen("\u00a0");
        } else if (*in == '\xe2' && g_str_has_prefix(in, "\u2019d")) {
            *out++ = '\'';
            in += strlen("\u2019");
        } else {
            *out++ = *in++;
        }
    }
    *out = '\0';
}

static void offer(const struct readers *readers, char *line, bool terminated)
{
    for (guint i = 0; i < readers->states->len; i++)
        if (readers->table[i]->take(readers->states->pdata[i], line, terminated))
            return;
}

static bool any_has_found(const struct readers *readers)
{
    for (guint i = 0; i < readers->states->len; i++)
        if (readers->table[i]->has_found(readers->states->pdata[i]))
            return true;
    return false;
}

/* Within a text log, a record in XML is only something that the program printed. */
static bool starts_xml(const struct readers *readers, const char *line, const struct source *source)
{
    if (!xml_log_shows_in(line, source))
        return false;
    for (guint i = 0; i < readers->states->len; i++)
        if (readers->table[i]->has_begun && readers->table[i]->has_begun(readers->states->pdata[i]))
            return g_str_has_prefix(line, "<valgrindoutput");
    return true;
}

/* A carriage return alone ends a line too. */
static void offer_lines(const struct readers *readers, char *text, bool terminated)
{
    const char *last = text + strlen(text);

    while (last > text && strchr("\r\n", last[-1]))
        last--;
    for (char *end; (end = strchr(text, '\r')) && end < last; text = end + 1) {
        *end = '\0';
        offer(readers, text, true);
    }
    offer(readers, text, terminated);
}

/* A second blank line tells a reader nothing new. Returns the number of bytes skipped. */
static size_t skip_blank_lines(struct source *source)
{
    size_t skipped = 0;

    for (size_t length = 1; length && source_need(source, 1); source_consume(source, length)) {
        const char *end = memrchr(source->data, '\n', strspn(source->data, " \t\r\n"));
        length = end ? (size_t)(end + 1 - source->data) : 0;
        skipped += length;
    }
    return skipped;
}

void lines_read(const struct reading *reading, const struct line_reader *const *table)
{
    struct source *source = reading->source;
    g_autoptr(GPtrArray) states = g_ptr_array_new();
    const struct readers readers = {table, states};
    g_autoptr(GString) raw = g_string_new(NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    size_t skimmed = 0; /* bytes ahead that skim_to_log() has already looked at */

    while (table[states->len])
        g_ptr_array_add(states, table[states->len]->start(reading));
    while (collector_has_room(source)) {
        if (!skimmed && !any_has_found(&readers))
            skimmed = skim_to_log(source).scanned;
        size_t length = source_peek_line(source, raw);
        if (!length || starts_xml(&readers, raw->str, source))
            break;
        g_string_truncate(line, 0);
        text_append_utf8(line, raw->str, raw->len);
        undo_typography(line->str);
        text_strip_escapes(line->str);
        offer_lines(&readers, line->str, source->data[length - 1] == '\n');
        source_consume(source, length);
        if (!raw->str[strspn(raw->str, " \t\r")])
            length += skip_blank_lines(source);
        skimmed -= MIN(skimmed, length);
    }
    for (guint i = 0; i < states->len; i++)
        table[i]->finish(states->pdata[i]);
}
