/* SPDX-License-Identifier: MIT */
/*
 * The device memory for the slots and cells of struct rewrite_plan. Launches take turns with an
 * arena, since making one is dear. These functions take the store's lock themselves.
 */
#ifndef VGCL_TRACKER_CHANGE_TWINS_ARENA_H
#define VGCL_TRACKER_CHANGE_TWINS_ARENA_H

#include "tracker/change/twins/rewriting.h"

struct waits;

struct arena_size {
    uint64_t slot_words; /* with the locks and the table of groups */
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
    const struct rewriting *owner; /* that of its latest launch */
    uintptr_t flipped_queue;       /* likewise */
    uintptr_t flipped_end;         /* the event by which that launch's inspection is found */
    uint32_t next_number;
    uint32_t launches;
    unsigned holders;
    bool is_taken;
    bool needs_clearing;
};

/* The most words that one arena may have on the rewriting's device. */
uint64_t arena_limit(const struct rewriting *rewriting);

/*
 * Holds an arena of at least this size, and keeps other launches from it until arena_give_back().
 * It sets the plan's first number and its lock. NULL if memory is out.
 */
struct arena *arena_take(const struct rewriting *rewriting, uintptr_t queue, struct arena_size size,
                         struct rewrite_plan *plan);

/* Has the launch wait for the arena's previous one, and for any clearing. */
bool arena_prepare(struct arena *arena, struct waits *waits);

/* `end` is the last event of the launch's inspection, or 0 if the launch was not made. */
void arena_give_back(struct arena *arena, uintptr_t queue, uintptr_t end);

void arena_drop(struct arena *arena);

/* Lets go of those that the rewriting used last, which would keep its context alive. */
void arenas_close(const struct rewriting *rewriting);

void arenas_reset(void);

#endif
