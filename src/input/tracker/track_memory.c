/* SPDX-License-Identifier: MIT */
#include "input/tracker/track_memory.h"

#include "util/array.h"
#include "util/keyed.h"
#include "util/number.h"
#include "util/text.h"

/*
 * Symbolising is slow. So of the stacks that held nothing at the peak or at the shortage, only this
 * many are listed, and the rest are summed.
 */
#define MOST_OTHERS 32
#define MOST_RELEASES 8
#define LONGEST_SHIFT 26 /* with this shift, the periods span any 32-bit time */

struct reader {
    const struct track_file *file;
    struct track_stacks *stacks;
    GHashTable *by_stack; /* the id of a stack -> its listed holdings, for keyed_list() */
};

static bool is_pending(const struct track_pool *logged)
{
    return logged->pending.stack && logged->pending.requested && !logged->shortage.stack;
}

/* Clamps the values that it reads, since the log may be damaged or still changing. */
static void read_figures(struct track_holding entry, const struct track_pool *logged,
                         const struct pool *pool, struct holding *holding)
{
    uint32_t end = MIN(logged->milliseconds, UINT32_MAX - 1) + 1;

    track_catch_up(&entry, logged);
    struct track_amount peak = holding->figures[FIGURE_PEAK] = entry.moments[TRACK_AT_PEAK].alive;
    holding->figures[FIGURE_SHORTAGE] =
        is_pending(logged) ? entry.alive : entry.moments[TRACK_AT_SHORTAGE].alive;
    if (!entry.hides_uses) {
        holding->figures[FIGURE_UNUSED] = entry.unused;
        holding->figures[FIGURE_IDLE] =
            (struct track_amount){subtract_or_zero(peak.bytes, entry.used_after_peak.bytes),
                                  subtract_or_zero(peak.count, entry.used_after_peak.count)};
    }
    entry.shift = MIN(entry.shift, LONGEST_SHIFT);
    track_extend_timeline(&entry, end);
    for (uint64_t i = 0; i < pool->periods; i++) {
        uint64_t length = MIN(pool->period_milliseconds, end - i * pool->period_milliseconds);
        float mean = entry.periods[i] / (float)length;
        holding->timeline[i] = mean > 0 && mean < (float)INT64_MAX ? (uint64_t)mean : 0;
    }
}

static int by_size(gconstpointer left, gconstpointer right)
{
    const struct track_holding *a = SORTED(left);
    const struct track_holding *b = SORTED(right);

    return COMPARE(b->most_bytes, a->most_bytes);
}

static void read_holdings(const struct reader *reader, const GPtrArray *unsorted,
                          const struct track_pool *logged, struct pool *pool)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    struct holding *rest = NULL;
    unsigned others = 0;

    g_ptr_array_extend(entries, (GPtrArray *)unsorted, NULL, NULL);
    g_ptr_array_sort(entries, by_size);
    FOR_EACH(const struct track_holding, entry, entries) {
        struct holding read = {0};
        read_figures(*entry, logged, pool, &read);
        if (!read.figures[FIGURE_PEAK].count && !read.figures[FIGURE_SHORTAGE].count &&
            ++others > MOST_OTHERS) {
            holding_add(rest = rest ? rest : pool_add_holding(pool), &read);
            continue;
        }
        struct holding *holding = pool_add_holding(pool);
        holding_add(holding, &read);
        holding->stack = track_stacks_get(reader->stacks, entry->stack);
        holding->api = track_stacks_api(reader->stacks, entry->stack);
        keyed_append(reader->by_stack, entry->stack, holding);
    }
}

static struct pool describe(const struct reader *reader, const struct track_pool *logged)
{
    const struct track_shortage *shortage =
        is_pending(logged) ? &logged->pending : &logged->shortage;
    const char *name = track_file_text(reader->file, logged->name);
    uint64_t end = (uint64_t)MIN(logged->milliseconds, UINT32_MAX - 1) + 1;
    struct pool pool = {.name = intern(name ? name : "a device"),
                        .capacity = logged->capacity,
                        .largest = logged->largest,
                        .peak = logged->moments[TRACK_AT_PEAK].bytes,
                        .period_milliseconds = 1};

    if (logged->devices > 1)
        pool.name = intern_printf("%s and %u more", pool.name, logged->devices - 1);
    while (end / pool.period_milliseconds >= TRACK_PERIODS)
        pool.period_milliseconds *= 2;
    pool.periods = (unsigned)((end - 1) / pool.period_milliseconds + 1);
    if (shortage->stack)
        pool.shortage = (struct shortage){
            .api = track_stacks_api(reader->stacks, shortage->stack),
            .stack = track_stacks_get(reader->stacks, shortage->stack),
            .requested = shortage->requested,
            .alive = is_pending(logged) ? logged->bytes : logged->moments[TRACK_AT_SHORTAGE].bytes,
            .status = shortage->status,
            .is_refused = shortage->is_refused,
            .is_pending = is_pending(logged),
        };
    return pool;
}

static void read_releases(const struct reader *reader)
{
    const struct track_counter *counter;

    for (uint64_t at = 0; (counter = track_file_next(reader->file, &at, TRACK_COUNTER));)
        if (counter->subject.measure == TRACK_LAST_RELEASE)
            FOR_EACH(struct holding, holding,
                     keyed_list(reader->by_stack, counter->subject.created))
                if (holding->releases->len < MOST_RELEASES)
                    g_ptr_array_add(holding->releases, (void *)track_stacks_get(
                                                           reader->stacks, counter->subject.stack));
}

void track_memory_read(const struct track_file *file, struct track_stacks *stacks, GPtrArray *pools)
{
    g_autoptr(GHashTable) by_pool = keyed_lists_new();
    g_autoptr(GHashTable) by_stack = keyed_lists_new();
    g_autoptr(GHashTable) twins = g_hash_table_new(NULL, NULL);
    const struct reader reader = {file, stacks, by_stack};
    const struct track_holding *entry;
    const struct track_pool *logged;

    for (uint64_t at = 0; (entry = track_file_next(file, &at, TRACK_HOLDING));)
        keyed_append(by_pool, entry->pool, entry);
    for (uint64_t at = 0; (logged = track_file_next(file, &at, TRACK_POOL));) {
        struct pool pool = describe(&reader, logged);
        if (!pool.peak && !pool.shortage.api)
            continue;
        pool.twin = GPOINTER_TO_UINT(g_hash_table_lookup(twins, pool.name));
        g_hash_table_insert(twins, (void *)pool.name, GUINT_TO_POINTER(pool.twin + 1));
        read_holdings(&reader, keyed_list(by_pool, at), logged, pools_add(pools, &pool));
    }
    read_releases(&reader);
}
