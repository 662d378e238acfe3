/* SPDX-License-Identifier: MIT */
/*
 * An arena is the device buffer that holds a launch's shadows: the slots and cells that struct
 * rewrite_plan describes. Arenas are costly to create, so launches reuse them in turn. These
 * functions take the store's lock themselves.
 */
#ifndef VGCL_TRACKER_CHANGE_TWINS_ARENA_H
#define VGCL_TRACKER_CHANGE_TWINS_ARENA_H

#include "tracker/change/twins/rewriting.h"

struct waits;

struct arena_size {
    uint64_t slot_words; /* including the slots' locks and the table of work-groups */
    uint64_t cell_words;
};

struct arena {
    struct link link; /* the first member */
    uintptr_t flipped_buffer;
    struct arena_size size;

    /* For arena.c. */
    const struct loader *loader;
    uintptr_t flipped_context;
    uintptr_t flipped_device;
    const struct rewriting *owner; /* the rewriting of its latest launch */
    uintptr_t flipped_queue;       /* the queue of that launch */
    uintptr_t flipped_end;         /* the last event of that launch's inspection */
    uint32_t next_number;
    uint32_t launches;
    unsigned holders;
    bool is_taken;
    bool needs_clearing;
};

/* The most words that one arena may have on the rewriting's device. */
uint64_t arena_limit(const struct rewriting *rewriting);

/*
 * Returns a new reference to an arena of at least this size, and reserves the arena until
 * arena_give_back(). Sets the plan's `first_number` and `lock`. Returns NULL if out of memory.
 */
struct arena *arena_take(const struct rewriting *rewriting, uintptr_t queue, struct arena_size size,
                         struct rewrite_plan *plan);

/*
 * Makes the launch wait for the arena's previous launch, and clears the arena first if need be.
 * Returns false on failure.
 */
bool arena_prepare(struct arena *arena, struct waits *waits);

/*
 * Ends the reservation. `end` is the last event of the launch's inspection, or 0 if the launch was
 * not made.
 */
void arena_give_back(struct arena *arena, uintptr_t queue, uintptr_t end);

void arena_drop(struct arena *arena);

/* Drops the arenas that this rewriting used last, as they would keep its context alive. */
void arenas_close(const struct rewriting *rewriting);

void arenas_reset(void);

#endif
