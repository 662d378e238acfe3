/* SPDX-License-Identifier: MIT */
/*
 * A cache of a thread's recent stack walks. A walk depends only on where it starts and on the words
 * that it reads, so if those are unchanged, the call stack is the same. Comparing the words is
 * several times faster than walking.
 */
#ifndef VGCL_TRACKER_STACK_RECENT_H
#define VGCL_TRACKER_STACK_RECENT_H

#include "tracker/base/key.h"
#include "tracker/log_format.h"

#define RECENT_WALKS 64
#define MOST_READINGS 60

struct recent_walk {
    uint64_t start;       /* a key for the frame and the API */
    uintptr_t generation; /* library_generation(), or 0 if no frame can be unloaded */
    log_id stack;
    unsigned count;
    int32_t offsets[MOST_READINGS]; /* from the frame, in the order of reading */
    uintptr_t words[MOST_READINGS]; /* inverted, as a fibre's stack may be a heap block */
};

struct recent_walks {
    volatile bool in_use; /* so a signal handler that interrupts a walk leaves the cache alone */
    struct recent_walk walks[RECENT_WALKS];
};

/*
 * Records a word that the walk has read. A count above MOST_READINGS means that the walk cannot be
 * cached.
 */
static inline void recent_note(struct recent_walk *walk, const void *frame, const uintptr_t *word)
{
    intptr_t offset = (intptr_t)word - (intptr_t)frame;

    if (offset != (int32_t)offset)
        walk->count = MOST_READINGS;
    if (walk->count < MOST_READINGS) {
        walk->offsets[walk->count] = (int32_t)offset;
        walk->words[walk->count] = ~*word;
    }
    walk->count++;
}

/*
 * Whether the stack still has the words that the walk read. Stops at the first difference, and so
 * reads only what a new walk would read.
 */
static inline bool recent_holds(const struct recent_walk *walk, const void *frame)
{
    for (unsigned i = 0; i < walk->count; i++)
        if (*(const uintptr_t *)((const char *)frame + walk->offsets[i]) != ~walk->words[i])
            return false;
    return true;
}

#endif
