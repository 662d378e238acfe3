/* SPDX-License-Identifier: MIT */
#include "tracker/guard/margin.h"

#include "tracker/base/key.h"

#include <string.h>

#define PATTERNS 1024
#define STEP sizeof(uint64_t)

/* Each pattern is a window on this. */
static unsigned char patterns[MARGIN + PATTERNS * STEP];

/*
 * No byte is one that small integers are made of. As a half, float or double, every aligned value
 * is finite, not zero and close to the others in size, so that arithmetic on it changes it.
 */
static unsigned char pattern_byte(size_t at)
{
    uint64_t random = key_of(key_of(at)) >> 32;

    if (at % 4 == 3)
        return 0x35;
    return (unsigned char)(at % 2 ? 0xa1 + random % 0x18 : 0x82 + random % 0x70);
}

void margin_prepare(void)
{
    if (!patterns[0])
        for (size_t i = 0; i < sizeof patterns; i++)
            patterns[i] = pattern_byte(i);
}

const unsigned char *margin_pattern(uint32_t serial, enum side side)
{
    return patterns + (serial * SIDES + side) % PATTERNS * STEP;
}

size_t margin_reach(const unsigned char *found, const unsigned char *pattern, enum side side)
{
    if (memcmp(found, pattern, MARGIN) == 0)
        return 0;
    for (size_t reach = MARGIN; reach; reach--) {
        size_t at = side == AFTER ? reach - 1 : MARGIN - reach;
        if (found[at] != pattern[at])
            return reach;
    }
    return 0;
}
