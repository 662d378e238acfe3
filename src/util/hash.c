/* SPDX-License-Identifier: MIT */
#include "util/hash.h"

#include <glib.h>
#include <string.h>
#include <xxhash.h>

uint64_t hash_text(uint64_t hash, const char *text)
{
    return text ? XXH64(text, strlen(text), hash) : XXH64("", 0, hash);
}

uint64_t hash_number(uint64_t hash, uint64_t number)
{
    uint64_t portable = GUINT64_TO_LE(number);
    return XXH64(&portable, sizeof portable, hash);
}
