/* SPDX-License-Identifier: MIT */
#include "util/text.h"

#include <inttypes.h>
#include <string.h>

/* Returns the length of the valid UTF-8 character at the start of these bytes, or 0. */
static size_t valid_length(const char *bytes, size_t left)
{
    guchar first = (guchar)*bytes;
    size_t length = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;

    if (first < 0x80)
        return 1;
    bool possible = first >= 0xc2 && length <= left && (bytes[1] & 0xc0) == 0x80;
    return possible && g_utf8_validate_len(bytes, length, NULL) ? length : 0;
}

void text_append_utf8(GString *out, const char *bytes, size_t length)
{
    const char *end = bytes + length;
    size_t used = out->len;

    if (g_utf8_validate_len(bytes, length, NULL)) {
        g_string_append_len(out, bytes, (gssize)length);
        return;
    }
    char *into = g_string_set_size(out, used + 2 * length)->str;
    while (bytes < end) {
        size_t valid = valid_length(bytes, (size_t)(end - bytes));
        if (!valid) {
            into[used++] = (char)(0xc0 | (guchar)*bytes >> 6);
            into[used++] = (char)(0x80 | (*bytes++ & 0x3f));
        }
        while (valid--)
            into[used++] = *bytes++;
    }
    g_string_truncate(out, used);
}

char *text_to_utf8(const char *bytes)
{
    GString *out = g_string_new(NULL);
    text_append_utf8(out, bytes, strlen(bytes));
    return g_string_free(out, FALSE);
}

/* Characters that reorder or break a line without being seen, and the two that XML forbids. */
static bool is_disruptive(gunichar c)
{
    return (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069) || c == 0xfffe ||
           c == 0xffff;
}

void text_append_visible(GString *out, const char *text)
{
    size_t plain = 0;

    while (g_ascii_isprint(text[plain]))
        plain++;
    g_string_append_len(out, text, (gssize)plain);
    if (!text[plain])
        return;
    g_autofree char *valid = text_to_utf8(text + plain);
    for (const char *p = valid; *p; p = g_utf8_next_char(p)) {
        gunichar c = g_utf8_get_char(p);
        if (c < 0x20 || (c >= 0x7f && c < 0xa0))
            g_string_append_printf(out, "\\x%02x", c);
        else if (is_disruptive(c))
            g_string_append_printf(out, "\\u%04x", c);
        else
            g_string_append_unichar(out, c);
    }
}

G_GNUC_PRINTF(2, 0) static void append_formatted(GString *out, const char *format, va_list args)
{
    g_autofree char *text = g_strdup_vprintf(format, args);
    text_append_visible(out, text);
}

void text_printf(GString *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    append_formatted(out, format, args);
    va_end(args);
}

void text_line(GString *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    append_formatted(out, format, args);
    va_end(args);
    g_string_append_c(out, '\n');
}

void text_strip_escapes(char *text)
{
    char *out = strchr(text, '\033');
    if (!out)
        return;
    for (const char *in = out; *in;) {
        if (in[0] == '\033' && in[1] == '[') {
            in += 2 + strspn(in + 2, "0123456789;:?");
            in += g_ascii_isalpha(*in);
        } else {
            *out++ = *in++;
        }
    }
    *out = '\0';
}

static bool is_blank(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

char *text_trim(char *text)
{
    while (is_blank(*text))
        text++;
    char *end = text + strlen(text);
    while (end > text && is_blank(end[-1]))
        *--end = '\0';
    return text;
}

uint64_t text_read_number(const char **cursor)
{
    /* Larger than any real size, and small enough that sums stay within a JSON integer. */
    const uint64_t ceiling = UINT64_C(1) << 48;
    const char *p = *cursor;
    uint64_t value = 0;

    for (; g_ascii_isdigit(*p) || (*p == ',' && g_ascii_isdigit(p[1])); p++)
        if (*p != ',')
            value = MIN(value * 10 + (uint64_t)(*p - '0'), ceiling);
    *cursor = p;
    return value;
}

uint64_t text_count_line_breaks(const char *text, size_t length)
{
    typedef signed char lanes __attribute__((vector_size(16)));
    enum { ROUNDS = 64 }; /* too few for a lane to overflow */
    uint64_t count = 0;
    size_t at = 0;

    while (at + ROUNDS * sizeof(lanes) <= length) {
        lanes sums = {0};
        for (unsigned round = 0; round < ROUNDS; round++, at += sizeof(lanes)) {
            lanes bytes;
            memcpy(&bytes, text + at, sizeof bytes);
            sums -= bytes == '\n';
        }
        for (size_t lane = 0; lane < sizeof sums; lane++)
            count += (uint64_t)sums[lane];
    }
    for (; at < length; at++)
        count += text[at] == '\n';
    return count;
}

const char *text_base_name(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? slash + 1 : path;
}

struct short_text text_count(uint64_t count)
{
    struct short_text result = {{0}};
    char digits[24];
    int length = g_snprintf(digits, sizeof digits, "%" PRIu64, count);
    char *out = result.text;

    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return result;
}

struct short_text text_size(uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    struct short_text result;

    if (bytes < 10240) {
        g_snprintf(result.text, sizeof result.text, "%s byte%s", text_count(bytes).text,
                   text_plural(bytes));
        return result;
    }
    double value = (double)bytes / 1024;
    size_t unit = 0;
    for (; value >= 1024 && unit + 1 < G_N_ELEMENTS(units); unit++)
        value /= 1024;
    g_snprintf(result.text, sizeof result.text, "%.*f %s", value < 10, value, units[unit]);
    return result;
}

const char *text_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
