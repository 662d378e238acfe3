/* SPDX-License-Identifier: MIT */
/* Leaks along many call paths, each a block of its own size, to compare matchers on. */
#include <stdlib.h>

#define PATHS 48

static void *volatile kept[PATHS];
static unsigned path;

static void descend(unsigned choices, unsigned depth);

static void alpha(unsigned choices, unsigned depth)
{
    descend(choices, depth);
}

static void alpine(unsigned choices, unsigned depth)
{
    descend(choices, depth);
}

static inline __attribute__((always_inline)) void inlined(unsigned choices, unsigned depth)
{
    descend(choices, depth);
}

static void beta(unsigned choices, unsigned depth)
{
    inlined(choices, depth);
}

static void descend(unsigned choices, unsigned depth)
{
    static void (*const steps[])(unsigned, unsigned) = {alpha, alpine, beta};

    if (depth) {
        steps[choices % 3](choices / 3, depth - 1);
        return;
    }
    kept[path] = path % 2 ? malloc(1000 + path) : calloc(1, 1000 + path);
    if (path % 3)
        kept[path] = NULL;
}

int main(void)
{
    for (path = 0; path < PATHS; path++)
        descend(path * 7919, 1 + path % 9);
    return 0;
}
