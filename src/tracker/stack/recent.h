/* SPDX-License-Identifier: MIT */
/*
 * A thread's recent walks of its stack. A walk depends on nothing but where it starts and the words
 * that it reads, so if those are the same again, then so is the stack. Comparing them is several
 * times faster than walking.
 */
#ifndef VGCL_TRACKER_STACK_RECENT_H
#define VGCL_TRACKER_STACK_RECENT_H

#include "tracker/base/key.h"
#include "tracker/log_format.h"

#define RECENT_WALKS 64
#define MOST_READINGS 60

struct recent_walk {
    uint64_t start;       /* a key for the frame and the API */
    uintptr_t generation; /* of the libraries, if it matters */
    log_id stack;
    unsigned count;
    int32_t offsets[MOST_READINGS]; /* from the frame, in the order of reading */
    uintptr_t words[MOST_READINGS]; /* flipped, as a fibre's stack may be a block of Memcheck's */
};

struct recent_walks {
    volatile bool in_use; /* by code that a signal handler has interrupted */
    struct recent_walk walks[RECENT_WALKS];
};

/* A walk that has read too much ends with a count above MOST_READINGS. */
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

/* It stops at the first difference, and so reads only what a new walk would read. */
static inline bool recent_holds(const struct recent_walk *walk, const void *frame)
{
    for (unsigned i = 0; i < walk->count; i++)
        if (*(const uintptr_t *)((const char *)frame + walk->offsets[i]) != ~walk->words[i])
            return false;
    return true;
}

#endif
