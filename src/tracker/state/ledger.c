/* SPDX-License-Identifier: MIT */
#include "tracker/state/ledger.h"

#include "tracker/base/lock.h"
#include "tracker/base/memory.h"

#define CHARGES_AT_ONCE 1024
#define NEVER UINT64_MAX

struct charge {
    struct charge *next_free;
    struct track_pool *pool;
    struct track_holding *holding;
    uint64_t bytes;
    uint64_t made_in; /* the epoch of the pool's peak at the allocation */
    uint64_t used_in; /* that epoch at the latest use, or NEVER */
    unsigned holders;
};

PER_THREAD struct demand ledger_demand;

static struct quick_lock lock;
static struct charge *free_charges;

static uint32_t milliseconds_of(struct track_pool *pool)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    uint64_t milliseconds = track_nanoseconds(now) / 1000000;
    if (!pool->began)
        pool->began = milliseconds;
    milliseconds -= pool->began;
    return pool->milliseconds = milliseconds < UINT32_MAX ? (uint32_t)milliseconds : UINT32_MAX - 1;
}

log_id ledger_holding(log_id pool, log_id stack, enum object_type type)
{
    uint64_t key = key_add(key_of(TRACK_HOLDING), (uint64_t)pool << 32 | stack);
    log_id id = log_find(key);

    if (id || !pool)
        return id;
    /* The host and kernels use a shared block through pointers, which the tracker cannot see. */
    struct track_holding holding = {.pool = pool, .stack = stack, .hides_uses = type != TYPE_MEM};
    return log_append_once(key, TRACK_HOLDING, &holding, sizeof holding);
}

static void add(struct track_amount *amount, int64_t count, uint64_t bytes_each)
{
    amount->count += (uint64_t)count;
    amount->bytes += (uint64_t)count * bytes_each;
}

static void change(const struct charge *charge, int64_t count)
{
    struct track_pool *pool = charge->pool;
    struct track_holding *holding = charge->holding;

    track_catch_up(holding, pool);
    track_extend_timeline(holding, milliseconds_of(pool));
    add(&holding->alive, count, charge->bytes);
    if (holding->most_bytes < holding->alive.bytes)
        holding->most_bytes = holding->alive.bytes;
    pool->bytes += (uint64_t)count * charge->bytes;
    if (pool->bytes > pool->moments[TRACK_AT_PEAK].bytes)
        pool->moments[TRACK_AT_PEAK] =
            (struct track_moment){pool->moments[TRACK_AT_PEAK].epoch + 1, pool->bytes};
}

static struct charge *take_charge(void)
{
    struct charge *charge = free_charges;

    if (!charge && (charge = memory_map(CHARGES_AT_ONCE * sizeof *charge)))
        for (size_t i = 1; i < CHARGES_AT_ONCE; i++)
            charge[i - 1].next_free = &charge[i];
    if (charge)
        free_charges = charge->next_free;
    else
        log_flag(TRACK_OVERFLOWED);
    return charge;
}

struct charge *ledger_charge(log_id id, uint64_t bytes)
{
    if (!id || !lock_or_flag(&lock))
        return NULL;
    struct track_holding *holding = log_content(id);
    struct track_pool *pool = log_content(holding->pool);
    struct charge *charge = take_charge();

    if (charge) {
        *charge = (struct charge){NULL,  pool, holding, bytes, pool->moments[TRACK_AT_PEAK].epoch,
                                  NEVER, 1};
        add(&holding->unused, 1, bytes);
        change(charge, 1);
    }
    quick_unlock(&lock);
    return charge;
}

struct charge *ledger_hold(struct charge *charge)
{
    if (!charge || !lock_or_flag(&lock))
        return NULL;
    charge->holders++;
    quick_unlock(&lock);
    return charge;
}

void ledger_drop(struct charge *charge)
{
    if (!charge || !lock_or_flag(&lock))
        return;
    if (!--charge->holders) {
        change(charge, -1);
        charge->next_free = free_charges;
        free_charges = charge;
    }
    quick_unlock(&lock);
}

static void count_use(struct charge *charge)
{
    uint64_t epoch = charge->pool->moments[TRACK_AT_PEAK].epoch;
    struct track_holding *holding = charge->holding;

    track_catch_up(holding, charge->pool);
    holding->hides_uses |= ledger_demand.is_recorded;
    if (charge->used_in == NEVER) {
        add(&holding->unused, -1, charge->bytes);
        ledger_demand.bytes += charge->bytes;
        ledger_note_pending(holding->pool, ledger_demand.stack, ledger_demand.bytes);
    }
    if (charge->used_in != epoch && charge->made_in < epoch)
        add(&holding->used_after_peak, 1, charge->bytes);
    __atomic_store_n(&charge->used_in, epoch, __ATOMIC_RELAXED);
}

void ledger_use(struct charge *charge)
{
    if (!charge)
        return;
    ledger_demand.pool = charge->holding->pool;
    /* Only the first use after each peak changes the counts. */
    bool is_known = __atomic_load_n(&charge->used_in, __ATOMIC_RELAXED) ==
                    __atomic_load_n(&charge->pool->moments[TRACK_AT_PEAK].epoch, __ATOMIC_RELAXED);
    if ((!is_known || ledger_demand.is_recorded) && lock_or_flag(&lock)) {
        count_use(charge);
        quick_unlock(&lock);
    }
}

void ledger_note_shortage(log_id id, struct track_shortage shortage)
{
    if (!id || !lock_or_flag(&lock))
        return;
    struct track_pool *pool = log_content(id);
    struct track_moment *moment = &pool->moments[TRACK_AT_SHORTAGE];

    if (shortage.is_refused || (!pool->shortage.is_refused && pool->bytes >= moment->bytes)) {
        *moment = (struct track_moment){moment->epoch + 1, pool->bytes};
        pool->shortage = shortage;
    }
    quick_unlock(&lock);
}

void ledger_note_pending(log_id id, log_id stack, uint64_t bytes)
{
    struct track_pool *pool = id ? log_content(id) : NULL;

    if (!pool)
        return;
    __atomic_store_n(&pool->pending.requested, bytes, __ATOMIC_RELAXED);
    __atomic_store_n(&pool->pending.stack, stack, __ATOMIC_RELAXED);
}

void ledger_reset(void)
{
    lock = (struct quick_lock){0};
    free_charges = NULL;
}
