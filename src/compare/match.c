/* SPDX-License-Identifier: MIT */
#include "compare/match.h"

#include "util/array.h"
#include "util/keyed.h"

#define MOST_CANDIDATES 256

static void pair_with_first(GQueue *candidates, void *new, const struct anchor *anchor)
{
    GList *at = candidates ? candidates->head : NULL;

    for (unsigned tries = 0; at && tries < MOST_CANDIDATES; tries++, at = at->next) {
        if (!anchor->pair(at->data, new, anchor->variant))
            continue;
        /* An old item may stand for several new ones, so it stays queued until its key is 0. */
        if (!anchor->key(at->data, true, anchor->variant))
            g_queue_delete_link(candidates, at);
        return;
    }
}

void match(const GPtrArray *older, const GPtrArray *newer, const struct anchor *anchors,
           size_t count)
{
    for (const struct anchor *anchor = anchors; anchor < anchors + count; anchor++) {
        g_autoptr(GHashTable) waiting = keyed_new((GDestroyNotify)g_queue_free);
        FOR_EACH(char, old, older) {
            uint64_t key = anchor->key(old, true, anchor->variant);
            if (key && !keyed_get(waiting, key))
                keyed_put(waiting, key, g_queue_new());
            if (key)
                g_queue_push_tail(keyed_get(waiting, key), old);
        }
        FOR_EACH(char, new, newer)
            if (g_hash_table_size(waiting))
                pair_with_first(keyed_get(waiting, anchor->key(new, false, anchor->variant)), new,
                                anchor);
    }
}
