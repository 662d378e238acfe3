/* SPDX-License-Identifier: MIT */
#include "input/memcheck/xml_split.h"

#include "util/limits.h"

#include <string.h>

/* Enough to hold any tag that Valgrind writes, or that a formatter makes of one. */
#define TAG_WINDOW 256

static const char *const names[] = {
    [ELEMENT_ERROR] = "error",
    [ELEMENT_SUPPRESSION] = "suppression",
    [ELEMENT_FATAL_SIGNAL] = "fatal_signal",
    [ELEMENT_STATUS] = "status",
    [ELEMENT_ERROR_COUNTS] = "errorcounts",
    [ELEMENT_SUPPRESSION_COUNTS] = "suppcounts",
    [ELEMENT_DEFINITELY_LOST] = "definitely_lost",
    [ELEMENT_POSSIBLY_LOST] = "possibly_lost",
    [ELEMENT_STILL_REACHABLE] = "still_reachable",
    [ELEMENT_ERROR_CONTEXTS] = "error_contexts",
    [ELEMENT_PREAMBLE] = "preamble",
    [ELEMENT_PID] = "pid",
    [ELEMENT_PARENT_PID] = "ppid",
    [ELEMENT_PROTOCOL_TOOL] = "protocoltool",
    [ELEMENT_TOOL] = "tool",
    [ELEMENT_ARGS] = "args",
    [ELEMENT_CLIENT_MESSAGE] = "clientmsg",
    [ELEMENT_USER_COMMENT] = "usercomment",
    [ELEMENT_DOCUMENT] = "valgrindoutput",
};

static bool is_name(const char *text, const char *name)
{
    size_t length = strlen(name);
    return strncmp(text, name, length) == 0 && text[length] && strchr("> \t\r\n/", text[length]);
}

bool xml_is_tag(const char *text, const char *name)
{
    return text[0] == '<' && is_name(text + 1, name);
}

/* The offset of `needle` at or after `from`, reading on as needed; 0 if the stream ends first. */
static size_t search(struct source *source, size_t from, const char *needle)
{
    size_t length = strlen(needle);

    for (;;) {
        const char *found = memmem(source->data + from, source->length - from, needle, length);
        size_t reached = found ? (size_t)(found - source->data) : source->length;
        if (reached > LIMIT_RECORD_SIZE) {
            source_fail(source, "element is larger than the limit of %zu MiB",
                        LIMIT_RECORD_SIZE / MEBIBYTE);
            return 0;
        }
        if (found)
            return reached;
        from = MAX(from, source->length - MIN(source->length, length));
        if (!source_fill(source))
            return 0;
    }
}

/*
 * Stops at the element's end tag or at the next start tag of its name, so no byte is searched
 * twice.
 */
static void find_end(struct source *source, struct xml_piece *piece)
{
    char needle[32];
    size_t length = (size_t)g_snprintf(needle, sizeof needle, "%s>", names[piece->element]);

    for (size_t at = piece->tag_length; (at = search(source, at, needle)); at += length) {
        if (source->data[at - 1] == '<')
            return;
        if (source->data[at - 1] == '/' && source->data[at - 2] == '<') {
            piece->shape = XML_WHOLE;
            piece->length = at + length;
            return;
        }
    }
}

/* A table of the names' first letters rejects most other tags without a string comparison. */
static bool find_element(const char *text, size_t *element)
{
    static _Thread_local uint32_t starting_with[256];

    if (!starting_with[(guchar)*names[0]])
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
            starting_with[(guchar)*names[i]] |= 1U << i;
    for (uint32_t left = starting_with[(guchar)*text]; left; left &= left - 1) {
        *element = (size_t)__builtin_ctz(left);
        if (text[1] == names[*element][1] && is_name(text, names[*element]))
            return true;
    }
    return false;
}

static bool read_tag(struct source *source, struct xml_piece *piece)
{
    const char *tag = source->data;
    bool closing = tag[1] == '/';
    size_t element = 0;

    if (!find_element(tag + 1 + closing, &element))
        return false;
    const char *end = memchr(tag, '>', MIN(source->length, TAG_WINDOW));
    if (!end)
        return false;

    piece->element = (enum xml_element)element;
    piece->length = piece->tag_length = (size_t)(end - tag) + 1;
    piece->shape = closing ? XML_END_ONLY : XML_START_ONLY;
    if (closing || element == ELEMENT_DOCUMENT)
        return true;
    if (end[-1] == '/')
        piece->shape = XML_WHOLE;
    else
        find_end(source, piece);
    return true;
}

/* Returns the offset of the next known tag, "<!" or NUL, or of the last TAG_WINDOW bytes read. */
static size_t pass_other_tags(const struct source *source)
{
    const char *text = source->data;
    size_t end = source->length - MIN(source->length, TAG_WINDOW);
    size_t element = 0;
    size_t at = 1;

    while (at < end && text[at] &&
           (text[at] != '<' || (text[at + 1] != '!' &&
                                !find_element(text + at + 1 + (text[at + 1] == '/'), &element))))
        at++;
    return at;
}

static void skip_markup(struct source *source)
{
    size_t length = 1;

    if (strncmp(source->data, "<!--", 4) == 0) {
        length = search(source, 4, "-->");
        if (!length)
            length = source->length;
    } else if (strncmp(source->data, "<!ENTITY", 8) == 0) {
        source_fail(source, "entity declarations are not accepted; Valgrind writes none");
    } else {
        length = pass_other_tags(source);
    }
    source_consume(source, length);
}

bool xml_split(struct source *source, struct xml_piece *piece)
{
    while (!source->error && source_need(source, 1)) {
        source_consume(source, strcspn(source->data, "<"));
        if (!source->length)
            continue;
        if (!*source->data) {
            size_t run = 1;
            while (run < source->length && !source->data[run])
                run++;
            *piece = (struct xml_piece){.shape = XML_NUL_GAP, .length = run};
            return true;
        }
        source_need(source, TAG_WINDOW);
        if (read_tag(source, piece))
            return !source->error;
        skip_markup(source);
    }
    return false;
}
