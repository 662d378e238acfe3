/* SPDX-License-Identifier: MIT */
/*
 * Hash keys for the tracker's tables. A key is never 0, and does not look like the pointer that it
 * was made from, since a stored pointer would keep a lost block reachable for Memcheck.
 */
#ifndef VGCL_TRACKER_BASE_KEY_H
#define VGCL_TRACKER_BASE_KEY_H

#include "tracker/base/base.h"

/*
 * Mixes a value into a key. For a given `key`, distinct values give distinct results, except that a
 * result of 0 becomes 1.
 */
static inline uint64_t key_add(uint64_t key, uint64_t value)
{
    key = (key ^ value ^ UINT64_C(0xa5a5a5a5a5a5a5a5)) * UINT64_C(0x9e3779b97f4a7c15);
    key ^= key >> 29;
    return key ? key : 1;
}

static inline uint64_t key_of(uint64_t value)
{
    return key_add(0, value);
}

static inline uint64_t key_add_bytes(uint64_t key, const void *bytes, size_t size)
{
    const unsigned char *at = bytes;
    uint64_t word;

    key = key_add(key, size);
    for (; size >= sizeof word; at += sizeof word, size -= sizeof word) {
        __builtin_memcpy(&word, at, sizeof word);
        key = key_add(key, word);
    }
    for (word = 0; size; size--)
        word = word << 8 | *at++;
    return key_add(key, word);
}

#endif
