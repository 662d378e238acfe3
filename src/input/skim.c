/* SPDX-License-Identifier: MIT */
/*
 * A *sign* of a log is a marker such as ==123==, a frame's address, or one of a few words. Signs
 * are looked for in the text as lines.c would clean it: without NULs and terminal escapes, and with
 * plain spaces.
 */
#include "input/skim.h"

#include "util/limits.h"

#include <string.h>

/* Bytes kept before a sign: in a paste without markers, a record starts before its first frame. */
#define CONTEXT 4096

#define ESCAPE 0x1b
#define NO_BREAK_SPACE 0xa0 /* in Latin-1, and after this in UTF-8: */
#define NO_BREAK_PREFIX 0xc2

struct scanner {
    uint64_t recent; /* the last eight bytes, with the latest lowest */
    bool in_address;
    bool in_marker;
    unsigned escaped; /* bytes of an escape sequence so far */
};

/* For a literal of at most eight bytes. */
#define ENDS_WITH(recent, word) ends_with(recent, word "\0\0\0\0\0\0\0", sizeof(word) - 1)

static inline bool ends_with(uint64_t recent, const char *padded, size_t length)
{
    uint64_t wanted;

    memcpy(&wanted, padded, sizeof wanted);
    return recent << 8 * (sizeof recent - length) == GUINT64_FROM_BE(wanted);
}

/* Whether these three bytes can be the end of a line's indentation. */
static bool ends_with_indent(uint64_t recent)
{
    while ((guchar)recent == ' ' || (guchar)recent == '\t')
        recent >>= 8;
    return !(guchar)recent || g_ascii_isspace(recent);
}

/* Whether the byte is part of a terminal escape, by the rules of text_strip_escapes(). */
static inline bool is_escaped(struct scanner *scanner, guchar byte)
{
    unsigned before = scanner->escaped;
    bool goes_on = before == 1 ? byte == '[' : byte == '?' || (byte >= '0' && byte <= ';');

    scanner->escaped = byte == ESCAPE ? 1 : goes_on ? 2 : 0;
    return scanner->escaped || (before == 2 && g_ascii_isalpha(byte));
}

/* The tags are <unique> and <valgrindoutput>. */
static inline bool ends_with_xml_sign(uint64_t recent)
{
    return ENDS_WITH(recent, "<unique>") || ENDS_WITH(recent, "grindout");
}

/* The words are "valgrind: ", "Direct leak of" and "runtime error". */
static bool completes_sign(struct scanner *scanner, guchar byte)
{
    if (!byte || byte == NO_BREAK_PREFIX ||
        ((byte == ESCAPE || scanner->escaped) && is_escaped(scanner, byte)))
        return false;
    if (scanner->in_address) {
        if (byte == ':')
            return true;
        scanner->in_address = g_ascii_isxdigit(byte);
    }
    uint64_t recent = scanner->recent << 8 | (byte == NO_BREAK_SPACE ? ' ' : byte);
    scanner->recent = recent;
    scanner->in_address |= (ENDS_WITH(recent, "at 0x") || ENDS_WITH(recent, "by 0x")) &&
                           ends_with_indent(recent >> 40);
    bool ends_marker = scanner->in_marker && byte == '=' && g_ascii_isdigit(recent >> 8);
    scanner->in_marker =
        ENDS_WITH(recent, "==") ||
        (scanner->in_marker &&
         (g_ascii_isdigit(byte) || (g_ascii_isdigit(recent >> 8) && strchr(":. ", byte))));
    return ends_marker || ENDS_WITH(recent, "algrind:") || ENDS_WITH(recent, "ect leak") ||
           ENDS_WITH(recent, "time err") || ends_with_xml_sign(recent);
}

/* Whether `byte`, coming after `before`, can neither end a sign nor change the scanner's state. For
 * scan()'s fast loop. */
static inline bool is_plain(guchar before, guchar byte)
{
    enum { ANY = 0xff };
    static const guchar telling_after[256] = {
        [0] = ANY,
        [ESCAPE] = ANY,
        [NO_BREAK_SPACE] = ANY,
        [NO_BREAK_PREFIX] = ANY,
        ['x'] = '0',
        ['='] = '=',
        [':'] = 'd',
        ['k'] = 'a',
        ['r'] = 'r',
        ['>'] = 'e',
        ['t'] = 'u',
    };

    return telling_after[byte] != before && telling_after[byte] != ANY;
}

/* Returns the offset of the byte that completes the first sign, or the source's length. */
static size_t scan(struct scanner *scanner, const struct source *source, size_t at)
{
    const guchar *bytes = (const guchar *)source->data;

    for (; at < source->length; at++) {
        uint64_t recent = scanner->recent;
        /* The NUL after the data ends this loop. */
        if (!scanner->escaped && !scanner->in_address && !scanner->in_marker)
            while (is_plain((guchar)recent, bytes[at]))
                recent = recent << 8 | bytes[at++];
        scanner->recent = recent;
        if (at == source->length || completes_sign(scanner, bytes[at]))
            break;
    }
    return at;
}

struct skim skim_to_log(struct source *source)
{
    struct scanner scanner = {0};
    size_t scanned = 0;
    bool found = false;

    /* A line that may be too long is left for the caller to refuse. */
    do {
        size_t unbroken = scanned - MIN(scanned, CONTEXT);
        scanned = scan(&scanner, source, scanned);
        found = scanned < source->length;
        size_t spare = scanned - MIN(scanned, CONTEXT);
        const char *end = memrchr(source->data + unbroken, '\n', spare - unbroken);
        size_t skipped = end                                   ? (size_t)(end + 1 - source->data)
                         : source->lenient && spare > MEBIBYTE ? spare
                                                               : 0;
        source_consume(source, skipped);
        scanned -= skipped;
    } while (!found && scanned <= LIMIT_LINE_LENGTH - MEBIBYTE / 4 && source_fill(source));
    return (struct skim){scanned + found, found && !ends_with_xml_sign(scanner.recent)};
}
