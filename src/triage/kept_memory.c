/* SPDX-License-Identifier: MIT */
/* Without the tracker, infers unreleased objects from memory that a driver keeps reachable. */
#include "triage/judgement.h"

#include "util/array.h"
#include "util/keyed.h"

/*
 * A driver that keeps its objects reachable leaves a handful of records besides those of start-up.
 * A live context leaves over a hundred, even when reachable blocks are not shown.
 */
#define RECORDS_OF_A_CONTEXT 64

/* Returns a new array with one judgement for each site that has enough records to be a context. */
static GPtrArray *find_contexts(const GPtrArray *candidates)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    GPtrArray *contexts = g_ptr_array_new();

    FOR_EACH(struct judgement, judgement, candidates) {
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, judgement->site)) + 1;
        g_hash_table_insert(counts, (void *)judgement->site, GUINT_TO_POINTER(count));
        if (count == RECORDS_OF_A_CONTEXT)
            g_ptr_array_add(contexts, judgement);
    }
    return contexts;
}

/*
 * Returns the context created at the record's own site. Failing that, returns the first context in
 * the same process, preferring one that has a site; or NULL.
 */
static struct judgement *context_of(const struct judgement *judgement, const GPtrArray *contexts)
{
    struct judgement *first = NULL;

    FOR_EACH(struct judgement, context, contexts) {
        if (context->site && context->site == judgement->site)
            return context;
        if ((!first || !first->site) &&
            (context->site == judgement->site || in_one_process(context, judgement)))
            first = context;
    }
    return first;
}

/* A process that was stopped had no chance to release anything. */
static bool ran_to_its_end(const struct judgement *judgement)
{
    return !process_was_stopped(record_process(judgement->record));
}

/* Memory that a correct program does not leave under such a call is worth a look. */
static void compare_with_reference(struct judgement *judgement)
{
    const struct view *view = &judgement->view;

    if (view->entry >= 0 && !view->tracked && !view->family && !view_is_drivers_own_work(view) &&
        !(view->leaf_traits & (TRAIT_INTERNAL | TRAIT_STRING)) && !view_makes_no_object(view) &&
        !is_forks_leftover(judgement) && ran_to_its_end(judgement) &&
        reference_look_up(judgement->policy->reference, judgement->policy->classifier,
                          judgement->record, view) == REFERENCE_LACKS)
        propose_edge(judgement, (struct edge){.reason = EDGE_BEYOND_REFERENCE});
}

static void relate_to_contexts(const GPtrArray *candidates)
{
    g_autoptr(GPtrArray) contexts = find_contexts(candidates);

    FOR_EACH(struct judgement, judgement, candidates) {
        struct judgement *context = context_of(judgement, contexts);
        if (context && context->site == judgement->site) {
            judgement->unjudged = !judgement->site;
            propose_edge(judgement, (struct edge){.reason = EDGE_LIVE_CONTEXT});
        } else if (context && judgement->verdict == VERDICT_VENDOR) {
            propose(judgement, EDGE_IN_CONTEXT, context);
            compare_with_reference(judgement);
        }
    }
}

void relate_kept_memory(const struct triage *triage)
{
    /*
     * Equal records appear once for each set of circumstances, so each set is counted separately.
     */
    g_autoptr(GHashTable) sets = keyed_lists_new();

    FOR_EACH(struct judgement, judgement, triage->judgements) {
        if (belongs_to_context(judgement) && !judgement->view.tracked && ran_to_its_end(judgement))
            keyed_append(sets, judgement->record->circumstances, judgement);
        if (is_driver_leak(judgement) && judgement->verdict == VERDICT_VENDOR &&
            judgement->record->leak != LEAK_INDIRECT && judgement->policy->reference->thorough)
            compare_with_reference(judgement);
    }
    g_autoptr(GList) all = g_hash_table_get_values(sets);
    for (const GList *at = all; at; at = at->next)
        relate_to_contexts(at->data);
}
