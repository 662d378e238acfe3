/* SPDX-License-Identifier: MIT */
#include "tracker/host/pending.h"

#include "tracker/base/memory.h"
#include "tracker/host/sharing.h"

static struct watch *watches;
static uint64_t serials[MOST_PENDING]; /* 0 for a free place */
static uint64_t last_serial;
static unsigned used;
static bool forgot_a_destination;

#define FOR_EACH_PENDING(i)                                  \
    for (unsigned(i) = 0; used && (i) < MOST_PENDING; (i)++) \
        if (serials[i])

bool pending_any(void)
{
    return __atomic_load_n(&used, __ATOMIC_RELAXED) > 0;
}

static bool has(const struct pending_set *set, unsigned place)
{
    return (set->places[place / 64] >> place % 64 & 1) && serials[place] &&
           serials[place] <= set->as_of;
}

static void put(struct pending_set *set, unsigned place)
{
    set->places[place / 64] |= UINT64_C(1) << place % 64;
}

void pending_unite(struct pending_set *set, const struct pending_set *other)
{
    struct pending_set both = {.as_of = last_serial};

    FOR_EACH_PENDING(i)
        if (has(set, i) || has(other, i))
            put(&both, i);
    *set = both;
}

bool pending_set_is_empty(const struct pending_set *set)
{
    FOR_EACH_PENDING(i)
        if (has(set, i))
            return false;
    return true;
}

static bool is_spot_marked(unsigned place)
{
    uintptr_t spot = watch_start(&watches[place]) + (uintptr_t)watches[place].spot;

    FOR_EACH_PENDING(i)
        if (i != place && watches[i].active && watches[i].strip_count &&
            watch_overlaps(&watches[i], spot, 1))
            return true;
    return false;
}

static void end_watch(unsigned place)
{
    if (watches[place].active)
        watch_end(&watches[place], is_spot_marked(place));
}

static void complete(unsigned place)
{
    end_watch(place);
    serials[place] = 0;
    __atomic_store_n(&used, used - 1, __ATOMIC_RELAXED);
    forgot_a_destination &= used > 0;
}

void pending_complete(const struct pending_set *set)
{
    FOR_EACH_PENDING(i)
        if (has(set, i))
            complete(i);
}

void pending_complete_kind(enum watch_kind kind)
{
    FOR_EACH_PENDING(i)
        if (watches[i].kind == kind)
            complete(i);
}

void pending_stop_watching(uintptr_t start, size_t size)
{
    FOR_EACH_PENDING(i)
        if (watches[i].active && watch_overlaps(&watches[i], start, size))
            end_watch(i);
}

/* A free place or, failing that, the one that was taken longest ago. */
static unsigned make_room(void)
{
    unsigned oldest = 0;

    for (unsigned i = 1; serials[oldest] && i < MOST_PENDING; i++)
        if (serials[i] < serials[oldest])
            oldest = i;
    if (serials[oldest]) {
        complete(oldest);
        forgot_a_destination |= watches[oldest].kind == WATCH_DESTINATION;
    }
    return oldest;
}

static bool may_be_written(struct range range)
{
    FOR_EACH_PENDING(i)
        if (watches[i].kind == WATCH_DESTINATION &&
            watch_overlaps(&watches[i], range.start, range.size))
            return true;
    return forgot_a_destination || sharing_overlaps(range);
}

void pending_add(enum watch_kind kind, struct range range, const struct call *call, log_id created,
                 struct pending_set *set)
{
    if (!range.size || (!watches && !(watches = memory_map(MOST_PENDING * sizeof *watches))))
        return;
    /* Another thread may have begun a watch here since this call began. */
    pending_stop_watching(range.start, range.size);
    unsigned place = make_room();
    struct watch *watch = &watches[place];

    watch->kind = kind;
    watch->flipped_start = ~range.start;
    watch->size = range.contiguous;
    watch->stack = call->stack;
    watch->created = created;
    watch->others_may_write = may_be_written(range);
    watch_begin(watch);
    /* The gaps between rows are the program's, and so are not watched. But all rows get written. */
    forgot_a_destination |= kind == WATCH_DESTINATION && range.contiguous < range.size;
    serials[place] = ++last_serial;
    __atomic_store_n(&used, used + 1, __ATOMIC_RELAXED);
    if (set) {
        struct pending_set own = {.as_of = last_serial};
        put(&own, place);
        pending_unite(set, &own);
    }
}

void pending_end_at_exit(void)
{
    /* Nothing tells whether main() or an inner function let a local array go. */
    FOR_EACH_PENDING(i)
        if (!watches[i].on_stack && watches[i].kind != WATCH_BACKING &&
            (watches[i].strip_count || !watches[i].summed))
            end_watch(i);
    pending_drop_all();
}

void pending_drop_all(void)
{
    FOR_EACH_PENDING(i) {
        watch_drop(&watches[i], is_spot_marked(i));
        serials[i] = 0;
    }
    used = 0;
}
