/* SPDX-License-Identifier: MIT */
#include "input/lines.h"

#include "input/memcheck/text_log.h"
#include "input/memcheck/xml_log.h"
#include "input/sanitizer/sanitizer_log.h"
#include "input/skim.h"
#include "util/text.h"

#include <string.h>

/* One job's output may hold the reports of both. */
struct readers {
    struct sanitizer_log *sanitizer;
    struct text_log *memcheck;
    bool sanitizer_took_any;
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

static void offer(struct readers *readers, char *line, bool terminated)
{
    if (sanitizer_log_take(readers->sanitizer, line))
        readers->sanitizer_took_any = true;
    else
        text_log_take(readers->memcheck, line, terminated);
}

/* A carriage return alone ends a line too. */
static void offer_lines(struct readers *readers, char *text, bool terminated)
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

/* A second blank line tells a reader nothing new. Returns how many bytes they were. */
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

void lines_read(const struct reading *reading)
{
    struct source *source = reading->source;
    struct readers readers = {sanitizer_log_new(reading), text_log_new(reading), false};
    g_autoptr(GString) raw = g_string_new(NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    size_t skimmed = 0; /* bytes ahead */

    while (collector_has_room(source)) {
        if (!skimmed && !readers.sanitizer_took_any && !text_log_has_found(readers.memcheck))
            skimmed = skim_to_log(source).scanned;
        size_t length = source_peek_line(source, raw);
        /* Within a text log, a record in XML is only something that the program printed. */
        if (!length ||
            (xml_log_shows_in(raw->str, source) && (!text_log_has_begun(readers.memcheck) ||
                                                    g_str_has_prefix(raw->str, "<valgrindoutput"))))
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
    sanitizer_log_finish(readers.sanitizer);
    text_log_finish(readers.memcheck);
}
