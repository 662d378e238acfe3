/* SPDX-License-Identifier: MIT */
#include "input/sanitizer/sanitizer_frame.h"

#include "input/memcheck/text_syntax.h"
#include "util/text.h"

#include <string.h>

#define DIGITS "0123456789"

char *sanitizer_find_frame(char *line, unsigned *number)
{
    for (char *at = line; (at = strchr(at, '#')); at++) {
        size_t digits = strspn(at + 1, DIGITS);
        char *address = at + 1 + digits + strspn(at + 1 + digits, " ");
        if (digits && address > at + 1 + digits && g_str_has_prefix(address, "0x")) {
            const char *cursor = at + 1;
            uint64_t value = text_read_number(&cursor);
            *number = (unsigned)MIN(value, G_MAXINT);
            return address;
        }
    }
    return NULL;
}

/* Cuts a final parenthesised group off the text, and returns its content; or NULL. */
static char *cut_group(char *text)
{
    size_t length = strlen(g_strchomp(text));
    char *group = text_last_group(text, length);

    if (!group)
        return NULL;
    *group = text[length - 1] = '\0';
    return group + 1;
}

/* "(OBJECT+0xOFFSET) (BuildId: HEX)", either of which may be missing. */
static void cut_object(char *text, struct frame *frame)
{
    char *group = cut_group(text);

    if (group && g_str_has_prefix(group, "BuildId: ")) {
        frame->build_id = group + strlen("BuildId: ");
        group = cut_group(text);
    }
    char *offset = group ? g_strrstr(group, "+0x") : NULL;
    if (offset) {
        *offset = '\0';
        frame->offset = g_ascii_strtoull(offset + 1, NULL, 16);
    }
    if (group && *group != '<')
        frame->object = group;
}

/* Finds the source path. C++ names and paths may both have spaces, so look at how a word starts. */
static char *find_source(char *text)
{
    char *last_word = NULL;
    unsigned nesting = 0;

    for (char *p = text; *p; p++) {
        nesting += *p == '(';
        nesting -= nesting && *p == ')';
        if (*p != ' ' || nesting)
            continue;
        if (p[1] == '/' || g_str_has_prefix(p + 1, "./") || g_str_has_prefix(p + 1, "../"))
            return p + 1;
        last_word = p + 1;
    }
    bool is_source = last_word && (strcmp(last_word, "<null>") == 0 ||
                                   (strpbrk(last_word, "./") && !strpbrk(last_word, "()[]<>")));
    return is_source ? last_word : NULL;
}

/* "PATH[:LINE[:COLUMN]]" */
static void read_source(char *source, struct frame *frame)
{
    for (int part = 0; part < 2; part++) {
        char *colon = strrchr(source, ':');
        if (!colon || !colon[1] || colon[1 + strspn(colon + 1, DIGITS)])
            break;
        frame->line = (unsigned)MIN(g_ascii_strtoull(colon + 1, NULL, 10), G_MAXINT);
        *colon = '\0';
    }
    /* Without a line number, the path is only the object file's source, from the symbol table. */
    if (!frame->line)
        return;
    char *slash = strrchr(source, '/');
    frame->file = slash ? slash + 1 : source;
    if (slash) {
        *slash = '\0';
        frame->dir = source;
    }
    frame->offset = 0;
    frame->build_id = NULL;
}

const struct frame *sanitizer_parse_frame(char *address)
{
    char *rest = NULL;
    struct frame frame = {.ip = g_ascii_strtoull(address, &rest, 16)};

    cut_object(rest, &frame);
    char *source = find_source(g_strchomp(rest));
    if (source) {
        source[-1] = '\0';
        read_source(source, &frame);
    }
    rest = text_trim(rest);
    frame.name = g_str_has_prefix(rest, "in ") ? rest + strlen("in ") : NULL;
    return frame_intern(&frame);
}
