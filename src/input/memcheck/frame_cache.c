/* SPDX-License-Identifier: MIT */
#include "input/memcheck/frame_cache.h"

#include <xxhash.h>

/* A new entry overwrites its slot, so the cache has a fixed size and needs no probing. */
#define SLOTS ((size_t)1 << 14)

struct frame_cache {
    struct {
        XXH128_hash_t digest; /* wide enough that the bytes need not be kept */
        const struct frame *frame;
    } slots[SLOTS];
};

struct frame_cache *frame_cache_new(void)
{
    return g_new0(struct frame_cache, 1);
}

void frame_cache_free(struct frame_cache *cache)
{
    g_free(cache);
}

const struct frame **frame_cache_slot(struct frame_cache *cache, const char *bytes, size_t length)
{
    XXH128_hash_t digest = XXH3_128bits(bytes, length);
    size_t index = digest.low64 % SLOTS;

    if (!XXH128_isEqual(cache->slots[index].digest, digest)) {
        cache->slots[index].digest = digest;
        cache->slots[index].frame = NULL;
    }
    return &cache->slots[index].frame;
}
