/* SPDX-License-Identifier: MIT */
#include "input/memcheck/xml_fragment.h"

#include "util/limits.h"
#include "util/text.h"

#include <expat.h>
#include <string.h>

struct xml_parser {
    XML_Parser expat;
    unsigned long salt;
    GString *fields; /* NAME, NUL, TEXT, NUL for each */
    GString *text;
    unsigned depth;
    bool in_leaf;
};

struct xml_parser *xml_parser_new(void)
{
    struct xml_parser *parser = g_new0(struct xml_parser, 1);
    parser->expat = XML_ParserCreate("UTF-8");
    parser->salt = g_random_int() | 1U;
    parser->fields = g_string_new(NULL);
    parser->text = g_string_new(NULL);
    return parser;
}

void xml_parser_free(struct xml_parser *parser)
{
    if (!parser)
        return;
    XML_ParserFree(parser->expat);
    g_string_free(parser->fields, TRUE);
    g_string_free(parser->text, TRUE);
    g_free(parser);
}

static void XMLCALL on_start(void *data, G_GNUC_UNUSED const char *name,
                             G_GNUC_UNUSED const char **attributes)
{
    struct xml_parser *parser = data;

    g_string_truncate(parser->text, 0);
    parser->in_leaf = true;
    if (++parser->depth > LIMIT_NESTING)
        XML_StopParser(parser->expat, XML_FALSE);
}

static void XMLCALL on_text(void *data, const char *text, int length)
{
    struct xml_parser *parser = data;
    if (parser->in_leaf)
        g_string_append_len(parser->text, text, length);
}

static void XMLCALL on_end(void *data, const char *name)
{
    struct xml_parser *parser = data;
    const char *text = parser->in_leaf ? text_trim(parser->text->str) : "";

    g_string_append_len(parser->fields, name, (gssize)strlen(name) + 1);
    g_string_append_len(parser->fields, text, (gssize)strlen(text) + 1);
    parser->in_leaf = false;
    parser->depth--;
}

/* A fragment starts at an element, so it has no DTD: there are no entities to expand or fetch. */
static enum xml_result parse_as_is(struct xml_parser *parser, const char *xml, size_t length)
{
    XML_ParserReset(parser->expat, "UTF-8");
    /* Left alone, Expat would ask the kernel for a new salt for every fragment. */
    XML_SetHashSalt(parser->expat, parser->salt);
    XML_SetUserData(parser->expat, parser);
    XML_SetElementHandler(parser->expat, on_start, on_end);
    XML_SetCharacterDataHandler(parser->expat, on_text);
    g_string_truncate(parser->fields, 0);
    parser->depth = 0;

    if (XML_Parse(parser->expat, xml, (int)length, XML_TRUE) == XML_STATUS_OK)
        return XML_FRAGMENT_OK;
    return XML_GetErrorCode(parser->expat) == XML_ERROR_ABORTED ? XML_FRAGMENT_TOO_DEEP
                                                                : XML_FRAGMENT_DAMAGED;
}

static bool is_reference(const char *text)
{
    size_t digits = text[1] == '#' ? strspn(text + 2, "x0123456789abcdefABCDEF") : 0;

    return (digits && text[2 + digits] == ';') || g_str_has_prefix(text, "&amp;") ||
           g_str_has_prefix(text, "&lt;") || g_str_has_prefix(text, "&gt;") ||
           g_str_has_prefix(text, "&quot;") || g_str_has_prefix(text, "&apos;");
}

/* If `tag` opens an element whose text comes from the program, returns its end tag; or NULL. */
static const char *free_text_end(const char *tag)
{
    static const char *const ends[] = {"</threadname>", "</what>", "</auxwhat>", "</text>",
                                       "</line>",       "</arg>",  "</exe>",     "</fn>",
                                       "</obj>",        "</dir>",  "</file>",    "</path>"};

    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        if (strncmp(tag + 1, ends[i] + 2, strlen(ends[i]) - 2) == 0)
            return ends[i];
    return NULL;
}

static GString *mend(const char *xml, size_t length)
{
    const gunichar control_pictures = 0x2400;
    g_autoptr(GString) valid = g_string_sized_new(length);
    GString *out = g_string_sized_new(length);
    const char *end_tag = NULL;

    text_append_utf8(valid, xml, length);
    for (const char *p = valid->str; *p; p++) {
        if (*p == '<' && end_tag && strncmp(p, end_tag, strlen(end_tag)) != 0) {
            g_string_append(out, "&lt;");
        } else if (*p == '&' && !is_reference(p)) {
            g_string_append(out, "&amp;");
        } else if ((guchar)*p < ' ' && !strchr("\t\n\r", *p)) {
            /* XML cannot hold these control characters, even escaped. */
            g_string_append_unichar(out, control_pictures + (guchar)*p);
        } else {
            if (*p == '<')
                end_tag = free_text_end(p);
            g_string_append_c(out, *p);
        }
    }
    return out;
}

enum xml_result xml_parse(struct xml_parser *parser, const char *xml, size_t length)
{
    enum xml_result result = parse_as_is(parser, xml, length);
    if (result != XML_FRAGMENT_DAMAGED || length > LIMIT_LINE_LENGTH)
        return result;
    g_autoptr(GString) mended = mend(xml, length);
    return parse_as_is(parser, mended->str, mended->len);
}

bool xml_next_field(const struct xml_parser *parser, size_t *cursor, struct xml_field *field)
{
    if (*cursor >= parser->fields->len)
        return false;
    field->name = parser->fields->str + *cursor;
    field->text = field->name + strlen(field->name) + 1;
    *cursor = (size_t)(field->text - parser->fields->str) + strlen(field->text) + 1;
    return true;
}

const char *xml_find(const struct xml_parser *parser, const char *name)
{
    struct xml_field field;

    for (size_t cursor = 0; xml_next_field(parser, &cursor, &field);)
        if (strcmp(field.name, name) == 0)
            return field.text;
    return NULL;
}
