/* SPDX-License-Identifier: MIT */
#include "supp/portable.h"

#include "util/text.h"

#include <string.h>

#define RUST_HASH_LENGTH (sizeof "17h0123456789abcdefE" - 1)
#define SHORTEST_HASH 32

/* A rule has no escapes, so '?' stands for each byte that must not reach a file or a terminal. */
static const char *frame_line(const char *field, const char *name, size_t length, const char *tail)
{
    g_autofree char *pattern = g_strndup(name, length);

    for (char *p = pattern; *p; p++) {
        bool c1 = (guchar)p[0] == 0xc2 && (guchar)p[1] >= 0x80 && (guchar)p[1] < 0xa0;
        if (c1)
            *p++ = '?';
        if (c1 || g_ascii_iscntrl(*p))
            *p = '?';
    }
    return intern_printf("%s%s%s", field, pattern, tail);
}

const char *portable_object(const char *path)
{
    const char *name = text_base_name(path);
    const char *suffix = strstr(name, ".so");
    size_t length = suffix ? (size_t)(suffix - name) : strcspn(name, "0123456789");

    if (g_str_has_prefix(name, "vgpreload_"))
        return intern("obj:*/vgpreload_*");
    if (g_str_has_prefix(name, "ld-"))
        return intern("obj:*/ld-*.so*");
    if (!suffix)
        return frame_line("obj:*/", name, length, name[length] ? "*" : "");
    for (size_t i = 0; i < length; i++) {
        if ((name[i] != '-' && name[i] != '.') || !g_ascii_isdigit(name[i + 1]))
            continue;
        /* A short name keeps its dash: libc* would match far too much. */
        return frame_line("obj:*/", name, i + (i < 7), "*.so*");
    }
    return frame_line("obj:*/", name, length, ".so*");
}

const char *portable_function(const char *symbol)
{
    size_t length = strcspn(symbol, ".@");

    if (length > RUST_HASH_LENGTH && g_str_has_prefix(symbol + length - RUST_HASH_LENGTH, "17h"))
        length -= RUST_HASH_LENGTH;
    /* CUDA's static runtime names its functions by hashes. */
    size_t stem = length;
    while (stem && g_ascii_isxdigit(symbol[stem - 1]))
        stem--;
    if (stem > 1 && symbol[stem - 1] == '_' && length - stem >= SHORTEST_HASH)
        length = stem;
    return frame_line("fun:", symbol, length, symbol[length] ? "*" : "");
}
