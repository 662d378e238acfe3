/* SPDX-License-Identifier: MIT */
#include "input/memcheck/text_syntax.h"

#include "util/pattern.h"
#include "util/text.h"

#include <string.h>

#define DIGITS "0123456789"

/* "==PID==" or "==DD:HH:MM:SS.mmm PID==" */
static bool read_marker(char *start, struct text_marker *marker)
{
    char sign = *start;
    if (start[1] != sign || !g_ascii_isdigit(start[2]))
        return false;

    const char *cursor = start + 2;
    size_t stamp = strspn(cursor, DIGITS ":.");
    if (cursor[stamp] == ' ' && memchr(cursor, ':', stamp))
        cursor += stamp + 1;
    size_t digits = strspn(cursor, DIGITS);
    if (!digits || cursor[digits] != sign || cursor[digits + 1] != sign)
        return false;
    *marker = (struct text_marker){start, start + (cursor - start) + digits + 2, sign, 0};
    marker->pid = text_read_number(&cursor);
    return true;
}

bool text_find_marker(char *text, struct text_marker *marker)
{
    for (; (text = strpbrk(text, "=-*")); text++)
        if (read_marker(text, marker))
            return true;
    return false;
}

const char *text_skip_cut_marker(const char *text)
{
    const char *rest = text + strspn(text, "=");

    rest += strspn(rest, DIGITS);
    if (*rest == '=')
        text = rest;
    text += strspn(text, "=");
    return text + strspn(text, " ");
}

bool text_is_prose(const char *text)
{
    unsigned words = 0;

    if (g_str_has_prefix(text, "```"))
        return true;
    /* Not prose: a note that frames were omitted, or the rest of a wrapped frame line. */
    if (!g_ascii_isalpha(*text) || strstr(text, "::") || g_str_has_suffix(text, ")") ||
        text_is_frame(text))
        return false;
    for (const char *space = text; (space = strchr(space, ' ')); space++)
        words += g_ascii_isalpha(space[1]) != 0;
    return words >= 3 || g_str_has_suffix(text, ":");
}

bool text_is_whole(const char *text)
{
    if (!text_is_frame(text))
        return g_str_has_suffix(text, "'d") || g_str_has_suffix(text, "'s stack");
    return pattern_found(" \\((in |within ).+\\)$|:\\d+\\)$", text);
}

bool text_is_frame(const char *text)
{
    if (strncmp(text, "at 0x", 5) != 0 && strncmp(text, "by 0x", 5) != 0)
        return false;
    size_t digits = strspn(text + 5, DIGITS "abcdefABCDEF");
    return digits && text[5 + digits] == ':';
}

char *text_last_group(char *text, size_t length)
{
    unsigned nesting = 0;

    if (!length || text[length - 1] != ')')
        return NULL;
    for (char *p = text + length; p-- > text;) {
        nesting += *p == ')';
        if (*p == '(' && --nesting == 0)
            return p == text || p[-1] == ' ' ? p : NULL;
    }
    return NULL;
}

/* Reads "in OBJECT", "within OBJECT" or "[DIR/]FILE:LINE". Anything else is part of the name. */
static bool read_location(char *text, struct frame *frame)
{
    if (g_str_has_prefix(text, "in ") || g_str_has_prefix(text, "within ")) {
        const char *object = strchr(text, ' ') + 1;
        frame->object = strcmp(object, "???") == 0 ? NULL : object;
        return true;
    }
    char *colon = strrchr(text, ':');
    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, DIGITS)])
        return false;
    const char *number = colon + 1;
    uint64_t line = text_read_number(&number);
    frame->line = (unsigned)MIN(line, G_MAXINT);
    *colon = '\0';

    char *slash = strrchr(text, '/');
    frame->file = slash ? slash + 1 : text;
    if (slash) {
        *slash = '\0';
        frame->dir = text;
    }
    return true;
}

const struct frame *text_parse_frame(char *text)
{
    char *name = NULL;
    struct frame frame = {.ip = g_ascii_strtoull(text + 3, &name, 16)};

    name = text_trim(name + 1);
    size_t length = strlen(name);
    char *group = text_last_group(name, length);
    if (group) {
        name[length - 1] = '\0';
        if (read_location(group + 1, &frame))
            *group = '\0';
        else
            name[length - 1] = ')';
    }
    name = text_trim(name);
    frame.name = *name && strcmp(name, "???") != 0 ? name : NULL;
    return frame_intern(&frame);
}
