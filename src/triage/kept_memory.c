/* SPDX-License-Identifier: MIT */
/* Without the tracker: the memory that a driver keeps reachable for an unreleased object. */
#include "triage/judgement.h"

#include "util/array.h"

/*
 * A driver that keeps its objects reachable has a handful of records beyond its start-up, and over
 * a hundred for a context even when reachable blocks are not shown.
 */
#define RECORDS_OF_A_CONTEXT 64

/* One record of each line that has enough of them for a context. */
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

/* The context made on the record's own line or else, of those in its process, the first with a
 * line. */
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

static void hold_candidates(const GPtrArray *candidates)
{
    g_autoptr(GPtrArray) contexts = find_contexts(candidates);

    FOR_EACH(struct judgement, judgement, candidates) {
        struct judgement *context = context_of(judgement, contexts);
        if (context && context->site == judgement->site) {
            judgement->live_context = true;
            judgement->unjudged = !judgement->site;
            set_verdict(
                judgement, VERDICT_SUSPECT,
                "A whole context is still alive, so it or an object in it was never released.",
                "run the program with 'vgcl run', which names the object");
        } else if (context && judgement->verdict == VERDICT_VENDOR) {
            judgement->held_by = context;
            set_verdict(judgement, VERDICT_HELD, "The context that is still alive holds this.",
                        NULL);
        }
    }
}

/* A process that was stopped had no chance to release anything. */
static bool ran_to_its_end(const struct judgement *judgement)
{
    return !process_was_stopped(record_process(judgement->record));
}

void hold_by_context(const struct triage *triage)
{
    /* Like records stand once for each set of circumstances, so each set is counted alone. */
    g_autoptr(GHashTable) sets =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)g_ptr_array_unref);

    FOR_EACH(struct judgement, judgement, triage->judgements) {
        if (!belongs_to_context(judgement) || judgement->view.tracked || !ran_to_its_end(judgement))
            continue;
        const uint64_t *key = &judgement->record->circumstances;
        GPtrArray *candidates = g_hash_table_lookup(sets, key);
        if (!candidates)
            g_hash_table_insert(sets, (void *)key, candidates = g_ptr_array_new());
        g_ptr_array_add(candidates, judgement);
    }
    g_autoptr(GList) all = g_hash_table_get_values(sets);
    for (const GList *at = all; at; at = at->next)
        hold_candidates(at->data);
}

/* Memory that a correct program does not leave under such a call is worth a look. */
void suspect_beyond_reference(const struct triage *triage)
{
    FOR_EACH(struct judgement, judgement, triage->judgements) {
        const struct view *view = &judgement->view;
        bool in_context = judgement->held_by != NULL;
        bool kept = is_driver_leak(judgement) && judgement->verdict == VERDICT_VENDOR &&
                    judgement->record->leak != LEAK_INDIRECT &&
                    judgement->policy->reference->thorough;

        if ((!in_context && !kept) || view->entry < 0 || view->tracked || view->family ||
            is_drivers_own_work(view) || (view->leaf_traits & (TRAIT_INTERNAL | TRAIT_STRING)) ||
            view_makes_no_object(view) || is_forks_leftover(judgement) ||
            !ran_to_its_end(judgement) ||
            reference_look_up(judgement->policy->reference, judgement->policy->classifier,
                              judgement->record, view) != REFERENCE_LACKS)
            continue;
        judgement->held_by = NULL;
        set_verdict(
            judgement, VERDICT_SUSPECT,
            "The driver keeps memory under this call that it does not for a correct program.",
            "release the object that this call creates, or settle it with 'vgcl run'");
    }
}
