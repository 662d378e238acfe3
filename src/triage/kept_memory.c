/* SPDX-License-Identifier: MIT */
/* Without the tracker: the memory that a driver keeps reachable for an unreleased object. */
#include "triage/judgement.h"

#include "util/array.h"

/*
 * A driver that keeps its objects reachable has a handful of records beyond its start-up, and over
 * a hundred for a context even when reachable blocks are not shown.
 */
#define RECORDS_OF_A_CONTEXT 64

/* The first record of the line that has most of them, if there are enough for a context. */
static struct judgement *find_context(const GPtrArray *candidates, GHashTable *roots)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    struct judgement *first = NULL;

    FOR_EACH(struct judgement, judgement, candidates) {
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, judgement->site)) + 1;
        g_hash_table_insert(counts, (void *)judgement->site, GUINT_TO_POINTER(count));
        if (count != RECORDS_OF_A_CONTEXT)
            continue;
        g_hash_table_insert(roots, (void *)judgement->site, judgement);
        if (!first || !first->site)
            first = judgement;
    }
    return first;
}

void hold_by_context(const struct triage *triage)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    g_autoptr(GHashTable) roots = g_hash_table_new(NULL, NULL);

    FOR_EACH(struct judgement, judgement, triage->judgements)
        if (belongs_to_context(triage, judgement) && !judgement->view.tracked)
            g_ptr_array_add(candidates, judgement);
    struct judgement *context = find_context(candidates, roots);
    if (!context)
        return;

    FOR_EACH(struct judgement, judgement, candidates) {
        if (judgement->site == context->site ||
            (judgement->site && g_hash_table_contains(roots, judgement->site))) {
            judgement->live_context = true;
            judgement->unjudged = !judgement->site;
            set_verdict(
                judgement, VERDICT_SUSPECT,
                "A whole context is still alive, so it or an object in it was never released.",
                "run the program with 'vgcl run', which names the object");
        } else if (judgement->verdict == VERDICT_VENDOR) {
            judgement->held_by = context;
            set_verdict(judgement, VERDICT_HELD, "The context that is still alive holds this.",
                        NULL);
        }
    }
}

/* Memory that a correct program does not leave under such a call is worth a look. */
void suspect_beyond_reference(const struct triage *triage)
{
    FOR_EACH(struct judgement, judgement, triage->judgements) {
        const struct view *view = &judgement->view;
        bool in_context = judgement->held_by != NULL;
        bool kept = is_driver_leak(judgement) && judgement->verdict == VERDICT_VENDOR &&
                    judgement->record->leak != LEAK_INDIRECT && triage->reference->thorough;

        if ((!in_context && !kept) || view->entry < 0 || view->tracked ||
            is_drivers_own_work(view) || (view->leaf_traits & (TRAIT_INTERNAL | TRAIT_STRING)) ||
            (view->api && !(view->api_traits & TRAIT_CREATES)) ||
            judgement->record->only_in_forks ||
            !reference_covers_vendor(triage->reference, view->vendor) ||
            is_known_noise(triage, judgement))
            continue;
        judgement->held_by = NULL;
        set_verdict(
            judgement, VERDICT_SUSPECT,
            "The driver keeps memory under this call that it does not for a correct program.",
            "release the object that this call creates, or settle it with 'vgcl run'");
    }
}
