/* SPDX-License-Identifier: MIT */
/*
 * Nearly all of a record's bytes are frames seen before, and a suppression that repeats them. Both
 * are cut out first, and Expat parses only the skeleton that remains.
 */
#include "input/memcheck/xml_record.h"

#include "input/memcheck/frame_cache.h"
#include "input/memcheck/xml_split.h"
#include "util/limits.h"
#include "util/text.h"

#include <string.h>

struct xml_record_reader {
    struct xml_parser *parser;
    struct frame_cache *cache;
    struct source *source;
    GString *skeleton;
    GPtrArray *frames; /* frames of the stack being read */
    GPtrArray *stacks; /* one for each <stack> of the skeleton */
};

struct xml_record_reader *xml_record_reader_new(struct xml_parser *parser)
{
    struct xml_record_reader *reader = g_new0(struct xml_record_reader, 1);
    reader->parser = parser;
    reader->cache = frame_cache_new();
    reader->skeleton = g_string_new(NULL);
    reader->frames = g_ptr_array_new();
    reader->stacks = g_ptr_array_new();
    return reader;
}

void xml_record_reader_free(struct xml_record_reader *reader)
{
    if (!reader)
        return;
    frame_cache_free(reader->cache);
    g_string_free(reader->skeleton, TRUE);
    g_ptr_array_unref(reader->frames);
    g_ptr_array_unref(reader->stacks);
    g_free(reader);
}

bool xml_parse_part(struct xml_parser *parser, struct source *source, const char *xml,
                    size_t length)
{
    enum xml_result result = xml_parse(parser, xml, length);
    if (result == XML_FRAGMENT_TOO_DEEP)
        source_fail(source, "elements nest deeper than the limit of %d", LIMIT_NESTING);
    return result == XML_FRAGMENT_OK;
}

/* The position after the next `mark`, or NULL. */
static const char *after(const char *from, const char *end, const char *mark)
{
    size_t length = strlen(mark);
    const char *found = memmem(from, (size_t)(end - from), mark, length);
    return found ? found + length : NULL;
}

static uint64_t number_of(const char *text)
{
    return text ? text_read_number(&text) : 0;
}

static const struct frame *parse_frame(struct xml_record_reader *reader, const char *xml,
                                       size_t length)
{
    struct frame frame = {0};
    struct xml_field field;

    if (!xml_parse_part(reader->parser, reader->source, xml, length))
        return NULL;
    for (size_t cursor = 0; xml_next_field(reader->parser, &cursor, &field);) {
        const char *text = *field.text ? field.text : NULL;
        if (strcmp(field.name, "ip") == 0)
            frame.ip = g_ascii_strtoull(field.text, NULL, 16);
        else if (strcmp(field.name, "obj") == 0)
            frame.object = text;
        else if (strcmp(field.name, "fn") == 0)
            frame.name = text;
        else if (strcmp(field.name, "dir") == 0)
            frame.dir = text;
        else if (strcmp(field.name, "file") == 0)
            frame.file = text;
        else if (strcmp(field.name, "line") == 0)
            frame.line = (unsigned)MIN(number_of(text), G_MAXINT);
    }
    return frame_intern(&frame);
}

static const char *take_frame(struct xml_record_reader *reader, const char *start, const char *end)
{
    const char *next = after(start, end, "</frame>");
    if (!next)
        return NULL;
    const struct frame **slot = frame_cache_slot(reader->cache, start, (size_t)(next - start));
    if (!*slot && !(*slot = parse_frame(reader, start, (size_t)(next - start))))
        return NULL;
    if (reader->frames->len == LIMIT_FRAMES) {
        source_fail(reader->source, "stack has more frames than the limit of %d", LIMIT_FRAMES);
        return NULL;
    }
    g_ptr_array_add(reader->frames, (void *)*slot);
    return next;
}

/* A suppression's lines pair up with the first stack's frames, and have their mangled names. */
static void learn_symbols(const struct stack *stack, const char *xml, const char *end)
{
    unsigned wanted = stack->depth;

    while (wanted > 0 && !frame_lacks_symbol(stack->frames[wanted - 1]))
        wanted--;
    for (unsigned i = 0; i < wanted && (xml = after(xml, end, "<sframe>")); i++) {
        if (!frame_lacks_symbol(stack->frames[i]))
            continue;
        const char *tag = xml + strspn(xml, " \t\r\n");
        if (strncmp(tag, "<fun>", 5) != 0)
            continue;
        size_t length = strcspn(tag + 5, "<&");
        g_autofree char *symbol = g_strndup(tag + 5, length);
        if (tag[5 + length] == '<' && g_str_is_ascii(symbol))
            frame_learn_symbol(stack->frames[i], text_trim(symbol));
    }
}

static const char *take_suppression(struct xml_record_reader *reader, const char *start,
                                    const char *end)
{
    /* The suppression is the record's last child, so look near the end first. */
    const char *next = after(end - MIN(end - start, 64), end, "</suppression>");
    if (!next)
        next = after(start, end, "</suppression>");
    if (next && reader->stacks->len)
        learn_symbols(reader->stacks->pdata[0], start, next);
    return next;
}

static const char *take_markup(struct xml_record_reader *reader, const char *tag, const char *end)
{
    const char *next = memchr(tag + 1, '<', (size_t)(end - tag - 1));

    if (strncmp(tag, "</stack>", 8) == 0 || strncmp(tag, "<stack/>", 8) == 0) {
        g_ptr_array_add(reader->stacks,
                        (void *)stack_intern((void *)reader->frames->pdata, reader->frames->len));
        g_ptr_array_set_size(reader->frames, 0);
    }
    next = next ? next : end;
    g_string_append_len(reader->skeleton, tag, next - tag);
    return next;
}

static bool strip_to_skeleton(struct xml_record_reader *reader, const char *xml, const char *end)
{
    g_string_truncate(reader->skeleton, 0);
    g_ptr_array_set_size(reader->frames, 0);
    g_ptr_array_set_size(reader->stacks, 0);

    while (xml && xml < end && (xml = memchr(xml, '<', (size_t)(end - xml)))) {
        if (xml_is_tag(xml, "frame"))
            xml = take_frame(reader, xml, end);
        else if (xml_is_tag(xml, "suppression"))
            xml = take_suppression(reader, xml, end);
        else if (xml_is_tag(xml, "threadname"))
            xml = after(xml, end, "</threadname>");
        else if (strncmp(xml, "<!--", 4) == 0)
            xml = after(xml, end, "-->");
        else
            xml = take_markup(reader, xml, end);
    }
    return xml != NULL;
}

/* Gives the record its stacks and details, and returns its first sentence. */
static const char *read_body(const struct xml_record_reader *reader, struct record *record)
{
    const char *what = NULL;
    struct detail *detail = NULL;
    struct xml_field field;
    guint stacks = 0;

    for (size_t cursor = 0; xml_next_field(reader->parser, &cursor, &field);) {
        bool sentence = strcmp(field.name, "what") == 0 || strcmp(field.name, "text") == 0;
        if (sentence && !what) {
            what = field.text;
        } else if (sentence || strcmp(field.name, "auxwhat") == 0 ||
                   strcmp(field.name, "event") == 0) {
            detail = message_add_detail(record, field.text);
        } else if (strcmp(field.name, "stack") == 0 && stacks < reader->stacks->len) {
            const struct stack *stack = reader->stacks->pdata[stacks++];
            if (!record->stack)
                record->stack = stack;
            else if ((detail && !detail->stack) || (detail = message_add_detail(record, "Also")))
                detail->stack = stack;
        }
    }
    return what ? what : "";
}

static void describe(const struct xml_parser *parser, const char *what, struct xml_record *result)
{
    struct tally *tally = &result->record->tally;
    const char *kind = xml_find(parser, "kind");
    const char *unique = xml_find(parser, "unique");

    if (!kind || !*kind)
        kind = message_kind(what);
    result->position = message_describe(result->record, kind ? kind : "Unknown", what);
    result->unique = unique ? g_ascii_strtoull(unique, NULL, 16) : 0;
    if (!result->record->leak)
        return;

    const char *bytes = xml_find(parser, "leakedbytes");
    const char *blocks = xml_find(parser, "leakedblocks");
    result->lacks_counts = !bytes || !g_ascii_isdigit(*bytes) || !blocks ||
                           !g_ascii_isdigit(*blocks) ||
                           (!number_of(blocks) && (number_of(bytes) || tally->count));
    if (result->lacks_counts) {
        tally->count = MAX(tally->count, 1);
        return;
    }
    tally->indirect_bytes = MIN(tally->indirect_bytes, number_of(bytes));
    tally->bytes = number_of(bytes) - tally->indirect_bytes;
    tally->count = number_of(blocks);
}

bool xml_record_read(struct xml_record_reader *reader, struct source *source, size_t length,
                     struct xml_record *result)
{
    const char *xml = source->data;

    reader->source = source;
    /* A gap of NULs may have swallowed the end of this record and the start of another. */
    if (memchr(xml, '\0', length) || !strip_to_skeleton(reader, xml, xml + length) ||
        !xml_parse_part(reader->parser, source, reader->skeleton->str, reader->skeleton->len))
        return false;

    *result = (struct xml_record){.record = record_new()};
    const char *what = read_body(reader, result->record);
    if (xml_is_tag(xml, "fatal_signal")) {
        const char *name = xml_find(reader->parser, "signame");
        result->signal = intern(name ? name : "a signal");
        result->crash = message_describe_signal(result->record, result->signal);
    } else {
        describe(reader->parser, what, result);
    }
    return true;
}
