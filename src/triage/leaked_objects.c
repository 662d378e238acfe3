/* SPDX-License-Identifier: MIT */
/* Gives the objects that the tracker found unreleased the driver memory that they keep alive. */
#include "triage/judgement.h"

#include "util/array.h"

/* The unreleased objects made on the record's line or, failing that, nearest to it. */
static struct finding *nearest_objects(const struct triage *triage,
                                       const struct judgement *judgement, GHashTable *by_place,
                                       bool *same_line)
{
    uint64_t place = frame_place(judgement->site);
    const GPtrArray *on_line = judgement->site ? g_hash_table_lookup(by_place, &place) : NULL;
    struct finding *best = NULL;
    unsigned best_score = 0;

    for (guint i = 0; on_line && i < on_line->len; i++)
        if (is_near_objects(judgement, on_line->pdata[i]))
            best = ((const struct object_group *)on_line->pdata[i])->finding;
    *same_line = best != NULL;
    for (guint i = 0; !*same_line && i < MIN(triage->leaks->len, MOST_ROOTS); i++) {
        const struct object_group *group = triage->leaks->pdata[i];
        const struct object_record *objects = group->records->pdata[0];
        /* A reported leak is preferred to an ignored one, which would take its memory along. */
        unsigned score = 2 * (stack_shared_callers(judgement->record->stack, objects->stack) + 1) +
                         (group->finding->verdict == VERDICT_USER);
        if (score > best_score && is_near_objects(judgement, group)) {
            best = group->finding;
            best_score = score;
        }
    }
    return best;
}

/* Whether an unreleased object that was made on another line may be what keeps this alive. */
static bool may_serve_objects(const struct judgement *judgement)
{
    const struct view *view = &judgement->view;

    if (belongs_to_context(judgement))
        return true;
    if (!view->tracked || is_known_noise(judgement))
        return false;
    return judgement->verdict == VERDICT_SUSPECT ||
           (judgement->record->leak != LEAK_DEFINITE && !is_drivers_own_work(view) &&
            (view->api_traits & TRAIT_CREATES) && !(view->api_traits & TRAIT_CREATES_CONTEXT));
}

void hold_by_objects(const struct triage *triage)
{
    g_autoptr(GHashTable) by_place = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free,
                                                           (GDestroyNotify)g_ptr_array_unref);

    FOR_EACH(const struct object_group, group, triage->leaks) {
        const struct object_record *first = group->records->pdata[0];
        uint64_t place =
            frame_place(classifier_view_call(group->policy->classifier, first->stack).site);
        GPtrArray *groups = g_hash_table_lookup(by_place, &place);
        if (!groups)
            g_hash_table_insert(by_place, g_memdup2(&place, sizeof place),
                                groups = g_ptr_array_new());
        g_ptr_array_add(groups, (void *)group);
    }
    FOR_EACH(struct judgement, judgement, triage->judgements) {
        if (!is_driver_leak(judgement) || judgement->view.family)
            continue;
        bool same_line = false;
        struct finding *objects = nearest_objects(triage, judgement, by_place, &same_line);
        if (objects && ((same_line && !is_drivers_own_work(&judgement->view)) ||
                        may_serve_objects(judgement))) {
            judgement->held_by_objects = objects;
            set_verdict(judgement, VERDICT_HELD,
                        "An object that was never released keeps this alive.", NULL);
        }
    }
}
