/* SPDX-License-Identifier: MIT */
#include "compare/peaks.h"

#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"
#include "util/text.h"

/* Edits move lines, so within a function a line is known by its text, its number or its order. */
enum anchor { BY_TEXT_AND_NUMBER, BY_TEXT, BY_NUMBER, BY_ORDER, ANCHORS };

static uint64_t key_of(const struct holding *line, enum anchor anchor)
{
    const struct frame *site = line->site;

    if (!site)
        return 0;
    uint64_t key = hash_text(hash_text(0, text_base_name(site->file ? site->file : site->object)),
                             site->plain_name);
    key = hash_number(key, anchor <= BY_TEXT ? holding_source(line) : 0);
    return hash_number(key, anchor == BY_TEXT_AND_NUMBER || anchor == BY_NUMBER ? site->line : 0);
}

static int by_place(gconstpointer left, gconstpointer right)
{
    const struct holding *a = SORTED(left);
    const struct holding *b = SORTED(right);

    return frame_compare(a->site, b->site);
}

/* Returns a new array of the older lines that have found no partner. */
static GPtrArray *pair_lines(const GPtrArray *older, const struct pool *newer, enum anchor anchor)
{
    g_autoptr(GHashTable) waiting = keyed_new((GDestroyNotify)g_queue_free);
    g_autoptr(GPtrArray) lines = pool_rank(newer, FIGURE_PEAK);
    GPtrArray *left = g_ptr_array_new();

    g_ptr_array_sort(lines, by_place);
    FOR_EACH(struct holding, line, lines) {
        GQueue *queue = keyed_get(waiting, key_of(line, anchor));
        if (!queue)
            keyed_put(waiting, key_of(line, anchor), queue = g_queue_new());
        if (!line->figures[FIGURE_BEFORE].bytes)
            g_queue_push_tail(queue, line);
    }
    FOR_EACH(struct holding, line, older) {
        GQueue *queue = keyed_get(waiting, key_of(line, anchor));
        struct holding *partner = queue ? g_queue_pop_head(queue) : NULL;
        if (partner)
            partner->figures[FIGURE_BEFORE] = line->figures[FIGURE_PEAK];
        else
            g_ptr_array_add(left, line);
    }
    return left;
}

static void compare_pools(const struct pool *older, struct pool *newer)
{
    g_autoptr(GPtrArray) left = pool_rank(older, FIGURE_PEAK);

    newer->peak_before = older->peak;
    g_ptr_array_sort(left, by_place);
    for (enum anchor anchor = 0; anchor < ANCHORS; anchor++) {
        g_autoptr(GPtrArray) unpaired = left;
        left = pair_lines(unpaired, newer, anchor);
    }
    FOR_EACH(const struct holding, line, left) {
        struct holding *gone = pool_add_holding(newer);
        gone->site = line->site;
        gone->api = line->api;
        gone->figures[FIGURE_BEFORE] = line->figures[FIGURE_PEAK];
    }
}

void compare_peaks(const struct report *older, struct report *newer)
{
    FOR_EACH(struct pool, pool, newer->pools) {
        const struct pool *partner = pools_find(older->pools, pool);
        /* CI may run on another machine each time. */
        if (!partner && older->pools->len && pool == newer->pools->pdata[0])
            partner = older->pools->pdata[0];
        if (partner && pools_find(newer->pools, pool) == pool)
            compare_pools(partner, pool);
    }
}
