/* SPDX-License-Identifier: MIT */
#include "compare/candidates.h"

void *candidates_take(GQueue *queue, bool (*fits)(const void *candidate, const void *wanted),
                      const void *wanted)
{
    GList *at = queue ? queue->head : NULL;

    for (unsigned tries = 0; at && tries < MOST_CANDIDATES; tries++, at = at->next) {
        void *candidate = at->data;
        if (fits(candidate, wanted)) {
            g_queue_delete_link(queue, at);
            return candidate;
        }
    }
    return NULL;
}
