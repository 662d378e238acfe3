/* SPDX-License-Identifier: MIT */
#include "tracker/change/twins/arena.h"

#include "tracker/change/guard/waits.h"
#include "tracker/state/order.h"
#include "tracker/state/store.h"

#define WORD sizeof(uint64_t)
#define LARGEST (UINT64_C(4) << 30)

/* One arena may take 1/SHARE of a device's memory, and all arenas together twice that. */
#define SHARE 8

#define FIRST_NUMBER (1U << LOCAL_ID_BITS)
#define NUMBER_LIMIT (1U << NUMBER_BITS)

static struct list arenas; /* the reusable arenas; the list has a reference to each */
static uint64_t total_words;

static uint64_t words_of(struct arena_size size)
{
    return size.slot_words + size.cell_words;
}

uint64_t arena_limit(const struct rewriting *rewriting)
{
    struct device_limits limits = driver_limits(rewriting->loader, ~rewriting->flipped_device);

    return lesser(lesser(limits.memory / SHARE, limits.allocation), LARGEST) / WORD;
}

void arena_drop(struct arena *arena)
{
    if (!arena || !store_lock())
        return;
    struct arena was = *arena;
    if (--arena->holders == 0) {
        total_words -= words_of(arena->size);
        store_free(arena, sizeof *arena);
    }
    store_unlock();
    if (was.holders == 1 && ~was.flipped_buffer)
        DRIVER(was.loader, ASK_RELEASE_MEM, ~was.flipped_buffer);
}

static bool follows_anyway(const struct arena *arena, uintptr_t queue)
{
    return arena->flipped_queue == ~queue && !order_queue_facts(queue).is_out_of_order;
}

/*
 * The caller holds the store's lock. Skips an arena if the launch would have to wait for an earlier
 * launch that a user event may hold back.
 */
static struct arena *find_free(const struct rewriting *rewriting, uintptr_t queue)
{
    for (struct link *link = arenas.first; link; link = link->next) {
        struct arena *arena = (struct arena *)link;
        if (arena->flipped_context == rewriting->flipped_context &&
            arena->flipped_device == rewriting->flipped_device && !arena->is_taken &&
            (arena->holders == 1 || !order_may_stall() || follows_anyway(arena, queue)))
            return arena;
    }
    return NULL;
}

/* Doubling keeps launches of rising sizes from making an arena each. */
static uint64_t grown(uint64_t old, uint64_t needed)
{
    return needed <= old ? old : greater(needed, 2 * old);
}

static struct arena *create(const struct rewriting *rewriting, struct arena_size size,
                            uint64_t limit)
{
    if (!store_lock())
        return NULL;
    bool is_within_budget = !arenas.first || total_words + words_of(size) <= 2 * limit;
    struct arena *arena = is_within_budget ? store_new(sizeof *arena) : NULL;
    if (arena) {
        *arena = (struct arena){.size = size,
                                .loader = rewriting->loader,
                                .flipped_context = rewriting->flipped_context,
                                .flipped_device = rewriting->flipped_device,
                                .next_number = NUMBER_LIMIT,
                                .holders = 1,
                                .is_taken = true};
        total_words += words_of(size);
    }
    store_unlock();
    if (!arena)
        return NULL;
    arena->flipped_buffer = ~(uintptr_t)DRIVER(arena->loader, ASK_BUFFER, ~arena->flipped_context,
                                               CL_MEM_READ_WRITE, words_of(size) * WORD, 0, 0);
    if (!~arena->flipped_buffer || !store_lock()) {
        arena_drop(arena);
        return NULL;
    }
    arena->holders++;
    list_append(&arenas, &arena->link);
    store_unlock();
    return arena;
}

struct arena *arena_take(const struct rewriting *rewriting, uintptr_t queue, struct arena_size size,
                         struct rewrite_plan *plan)
{
    if (!store_lock())
        return NULL;
    struct arena *arena = find_free(rewriting, queue);
    struct arena_size old = arena ? arena->size : (struct arena_size){0};
    bool fits = old.slot_words >= size.slot_words && old.cell_words >= size.cell_words;
    if (arena && fits) {
        arena->is_taken = true;
        arena->holders++;
    } else if (arena) {
        list_remove(&arena->link);
    }
    store_unlock();
    if (!fits) {
        uint64_t limit = arena_limit(rewriting);
        struct arena_size larger = {grown(old.slot_words, size.slot_words),
                                    grown(old.cell_words, size.cell_words)};
        arena_drop(arena);
        arena = create(rewriting, words_of(larger) <= limit ? larger : size, limit);
    }
    if (!arena)
        return NULL;
    if (plan->number_count > NUMBER_LIMIT - arena->next_number || !arena->launches) {
        arena->needs_clearing = true;
        arena->next_number = FIRST_NUMBER;
    }
    arena->owner = rewriting;
    plan->first_number = arena->next_number;
    plan->lock = ++arena->launches;
    arena->next_number += plan->number_count;
    return arena;
}

bool arena_prepare(struct arena *arena, struct waits *waits)
{
    uintptr_t queue = (uintptr_t)waits->request->arguments[0];

    if (!store_lock())
        return false;
    bool must_wait = arena->flipped_end && !follows_anyway(arena, queue);
    store_unlock();
    if (must_wait)
        waits_follow_inspection(waits, ~arena->flipped_end);
    if (arena->needs_clearing)
        arena->needs_clearing = !waits_fill(waits, ~arena->flipped_buffer, 0,
                                            range_at(0, words_of(arena->size) * WORD));
    return !arena->needs_clearing;
}

void arena_give_back(struct arena *arena, uintptr_t queue, uintptr_t end)
{
    if (!store_lock())
        return;
    if (end) {
        arena->flipped_queue = ~queue;
        arena->flipped_end = ~end;
    } else {
        /* Never reuse it: its clearing may be pending, with no inspection to wait for. */
        arena->holders -= arena->link.list != NULL;
        list_remove(&arena->link);
    }
    arena->is_taken = false;
    store_unlock();
}

static struct arena *remove_one_of(const struct rewriting *rewriting)
{
    if (!store_lock())
        return NULL;
    struct link *link = arenas.first;
    while (link && ((struct arena *)link)->owner != rewriting)
        link = link->next;
    if (link)
        list_remove(link);
    store_unlock();
    return (struct arena *)link;
}

void arenas_close(const struct rewriting *rewriting)
{
    for (struct arena *arena; (arena = remove_one_of(rewriting));)
        arena_drop(arena);
}

void arenas_reset(void)
{
    arenas = (struct list){0};
    total_words = 0;
}
