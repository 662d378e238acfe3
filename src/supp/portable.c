/* SPDX-License-Identifier: MIT */
#include "supp/portable.h"

#include "util/text.h"

#include <string.h>

#define RUST_HASH_LENGTH (sizeof "17h0123456789abcdefE" - 1)
#define SHORTEST_HASH 32

const char *portable_object(const char *path)
{
    const char *name = text_base_name(path);
    const char *suffix = strstr(name, ".so");
    int length = (int)(suffix ? (size_t)(suffix - name) : strcspn(name, "0123456789"));

    if (g_str_has_prefix(name, "vgpreload_"))
        return intern("obj:*/vgpreload_*");
    if (g_str_has_prefix(name, "ld-"))
        return intern("obj:*/ld-*.so*");
    if (!suffix)
        return intern_printf("obj:*/%.*s%s", length, name, name[length] ? "*" : "");
    for (int i = 0; i < length; i++) {
        if ((name[i] != '-' && name[i] != '.') || !g_ascii_isdigit(name[i + 1]))
            continue;
        /* A short name keeps its dash: libc* would match far too much. */
        return intern_printf("obj:*/%.*s*.so*", i + (i < 7), name);
    }
    return intern_printf("obj:*/%.*s.so*", length, name);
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
    return intern_printf("fun:%.*s%s", (int)length, symbol, symbol[length] ? "*" : "");
}
