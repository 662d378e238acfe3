/* SPDX-License-Identifier: MIT */
/* Gives the objects that the tracker found unreleased the driver memory that they keep alive. */
#include "triage/judgement.h"

#include "util/array.h"
#include "util/keyed.h"

/* The unreleased objects whose stack is most like the record's, or NULL. */
static struct finding *nearest_objects(const struct judgement *judgement, const GPtrArray *groups)
{
    struct finding *best = NULL;
    unsigned best_score = 0;

    for (guint i = 0; i < MIN(groups->len, MOST_ROOTS); i++) {
        const struct object_group *group = groups->pdata[i];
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
    g_autoptr(GHashTable) by_place = keyed_lists_new();

    FOR_EACH(const struct object_group, group, triage->leaks) {
        const struct object_record *first = group->records->pdata[0];
        keyed_append(
            by_place,
            frame_place(classifier_view_call(group->policy->classifier, first->stack).site), group);
    }
    FOR_EACH(struct judgement, judgement, triage->judgements) {
        if (!is_driver_leak(judgement) || judgement->view.family)
            continue;
        const GPtrArray *on_line =
            judgement->site ? keyed_get(by_place, judgement->site->place) : NULL;
        struct finding *objects = on_line ? nearest_objects(judgement, on_line) : NULL;
        bool same_line = objects != NULL;
        if (!same_line)
            objects = nearest_objects(judgement, triage->leaks);
        if (objects && ((same_line && !is_drivers_own_work(&judgement->view)) ||
                        may_serve_objects(judgement))) {
            judgement->held_by_objects = objects;
            set_verdict(judgement, VERDICT_HELD,
                        "An object that was never released keeps this alive.", NULL);
        }
    }
}
