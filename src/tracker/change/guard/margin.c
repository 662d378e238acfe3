/* SPDX-License-Identifier: MIT */
#include "tracker/change/guard/margin.h"

#include "tracker/base/key.h"

#include <endian.h>
#include <string.h>

/*
 * The pattern has no byte that is common in small integers. As a half, float or double, every
 * aligned value is finite, not zero and of similar magnitude, so that arithmetic changes it.
 */
#define LEAST_BYTES UINT64_C(0x3590a1903590a190)
#define RANDOM_BITS UINT64_C(0x003f0f3f003f0f3f)

static uint64_t seed_of(struct margin margin)
{
    return key_of(key_of(margin.serial * SIDES + margin.side));
}

static uint64_t pattern_word(uint64_t seed, size_t offset)
{
    uint64_t random = key_add(seed, offset);

    return htole64(LEAST_BYTES + ((random ^ random >> 21) & RANDOM_BITS));
}

void margin_poison(struct margin margin, unsigned char *bytes)
{
    uint64_t seed = seed_of(margin);

    for (size_t at = 0; at < margin.size; at += sizeof(uint64_t)) {
        uint64_t word = pattern_word(seed, at);
        memcpy(bytes + at, &word, sizeof word);
    }
}

size_t margin_reach(struct margin margin, const unsigned char *found)
{
    uint64_t seed = seed_of(margin);
    bool is_after = margin.side == AFTER;

    for (size_t reach = margin.size; reach; reach -= sizeof(uint64_t)) {
        size_t at = is_after ? reach - sizeof(uint64_t) : margin.size - reach;
        uint64_t word;
        memcpy(&word, found + at, sizeof word);
        uint64_t changed = le64toh(word ^ pattern_word(seed, at));
        if (changed)
            return reach -
                   (size_t)(is_after ? __builtin_clzll(changed) : __builtin_ctzll(changed)) / 8;
    }
    return 0;
}
