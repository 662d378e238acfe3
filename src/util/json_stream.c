/* SPDX-License-Identifier: MIT */
#include "util/json_stream.h"

#include "util/limits.h"

#include <string.h>

/*
 * If its input ends inside a token or character, Jansson stops at the start of that. So a stop
 * within this many bytes of the end may only mean that more input is needed.
 */
#define LONGEST_CUT 16

struct parser {
    struct source *source;
    const char *what;
};

/* Skips white space, and returns the next character without consuming it; or 0 at the end. */
static char peek(const struct parser *parser)
{
    struct source *source = parser->source;

    for (size_t blank = 0; blank < LIMIT_WHOLE_FILE && source_need(source, 1);) {
        size_t length = strspn(source->data, " \t\r\n");
        if (!length)
            return *source->data;
        source_consume(source, length);
        blank += length;
    }
    return 0;
}

static bool skip(const struct parser *parser, char wanted)
{
    if (peek(parser) != wanted)
        return false;
    source_consume(parser->source, 1);
    return true;
}

static bool expect(const struct parser *parser, char wanted)
{
    return skip(parser, wanted) ||
           source_fail(parser->source, "not %s: '%c' expected", parser->what, wanted);
}

/*
 * Whether the next value exceeds LIMIT_WHOLE_FILE. Follows only brackets and strings, which is far
 * quicker than parsing up to the limit.
 */
static bool is_too_large(struct source *source)
{
    size_t nesting = 0;
    bool quoted = false;

    for (size_t at = 0; at < LIMIT_WHOLE_FILE; at++) {
        if (at >= source->length && !source_need(source, at + 1))
            return false;
        char c = source->data[at];
        if (c == '"')
            quoted = !quoted;
        else if (quoted)
            at += c == '\\';
        else if (c == '[' || c == '{')
            nesting++;
        else if (nesting && (c == ']' || c == '}'))
            nesting--;
        if (!quoted && !nesting)
            return false;
    }
    return true;
}

static json_t *read_value(const struct parser *parser)
{
    struct source *source = parser->source;

    for (bool more = peek(parser); !source->error; more = source_need(source, 2 * source->length)) {
        json_error_t problem;
        g_autoptr(json_t) value = json_loadb(source->data, source->length,
                                             JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &problem);
        size_t used = MIN((size_t)problem.position, source->length);
        bool cut = more && used + LONGEST_CUT > source->length && source->length < LIMIT_WHOLE_FILE;
        bool too_large = cut && is_too_large(source);
        if (cut && !too_large)
            continue;
        source_consume(source, used);
        if (value)
            return g_steal_pointer(&value);
        if (too_large || used + LONGEST_CUT > LIMIT_WHOLE_FILE)
            source_fail(source, "an entry is larger than the limit of %zu MiB",
                        LIMIT_WHOLE_FILE / MEBIBYTE);
        source_fail(source, "not %s: %s", parser->what, problem.text);
    }
    return NULL;
}

static json_t *read_elements(const struct parser *parser, const char *key,
                             const struct json_stream *stream)
{
    if (skip(parser, ']'))
        return json_array();
    do {
        g_autoptr(json_t) element = read_value(parser);
        if (!element)
            return NULL;
        stream->take(key, element, stream->data);
    } while (skip(parser, ','));
    return expect(parser, ']') ? json_array() : NULL;
}

static bool read_member(const struct parser *parser, const struct json_stream *stream,
                        json_t *object)
{
    g_autoptr(json_t) name = peek(parser) == '"' || expect(parser, '"') ? read_value(parser) : NULL;
    const char *key = json_string_value(name);

    if (!key || !expect(parser, ':'))
        return false;
    bool streamed = g_strv_contains(stream->keys, key) && skip(parser, '[');
    return json_object_set_new(object, key,
                               streamed ? read_elements(parser, key, stream)
                                        : read_value(parser)) == 0;
}

json_t *json_stream_read(struct source *source, const char *what, const struct json_stream *stream)
{
    const struct parser parser = {source, what};
    g_autoptr(json_t) object = json_object();

    if (!expect(&parser, '{'))
        return NULL;
    for (bool more = peek(&parser) != '}'; more; more = skip(&parser, ','))
        if (!read_member(&parser, stream, object))
            return NULL;
    if (expect(&parser, '}') && peek(&parser))
        source_fail(source, "not %s: more follows its end", what);
    return source->error ? NULL : g_steal_pointer(&object);
}
