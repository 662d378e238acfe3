/* SPDX-License-Identifier: MIT */
/* Memcheck sees the driver trip over a handle that the tracker saw being misused. */
#include "triage/judgement.h"

#include "util/array.h"
#include "util/keyed.h"

/* Each holds struct object_group. */
struct misuses {
    GHashTable *by_use;     /* the place of the wrong call */
    GHashTable *by_release; /* that of the last release before it */
    GPtrArray *enqueued;    /* those whose wrong call enqueues a command */
};

static void add_misuse(const struct misuses *misuses, const struct object_group *group)
{
    FOR_EACH(const struct object_record, objects, group->records) {
        struct view call = classifier_view_call(group->policy->classifier, objects->stack);
        const struct frame *released =
            classifier_view_call(group->policy->classifier, objects->released).site;
        if (call.site)
            keyed_append(misuses->by_use, call.site->place, group);
        if (released)
            keyed_append(misuses->by_release, released->place, group);
        if (call.api_traits & TRAIT_ENQUEUES)
            g_ptr_array_add(misuses->enqueued, (void *)group);
    }
}

static bool join_first_near(struct judgement *judgement, const GPtrArray *groups)
{
    FOR_EACH(const struct object_group, group, groups) {
        if (is_near_objects(judgement, group)) {
            merge_into(judgement, group->finding);
            return true;
        }
    }
    return false;
}

static void join_error(const struct triage *triage, const struct misuses *misuses,
                       struct judgement *judgement)
{
    const struct view *view = &judgement->view;
    uint64_t freed = frame_place(freed_at(judgement));

    if (join_first_near(judgement, keyed_list(misuses->by_use, frame_place(view->site))) ||
        join_first_near(judgement, keyed_list(misuses->by_use, freed)) ||
        join_first_near(judgement, keyed_list(misuses->by_release, freed)) ||
        judgement->verdict != VERDICT_SUSPECT)
        return;
    /* The driver may crash in any later call, and runs a command in threads of its own. */
    if (judgement->record->fault == FAULT_CRASH && view->role == ROLE_VENDOR)
        join_first_near(judgement, triage->misuses);
    else if (judgement->record->fault != FAULT_CRASH && view->entry < 0)
        join_first_near(judgement, misuses->enqueued);
}

static bool may_follow_misuse(const struct judgement *judgement)
{
    const struct view *view = &judgement->view;

    return !judgement->record->leak && judgement->record->fault != FAULT_UNINIT &&
           judgement->verdict != VERDICT_SUPPRESSED && !judgement->merges_into &&
           view->role != ROLE_USER && !(view->family && view->entry >= 0);
}

void join_misuses(const struct triage *triage)
{
    g_autoptr(GHashTable) by_use = keyed_lists_new();
    g_autoptr(GHashTable) by_release = keyed_lists_new();
    g_autoptr(GPtrArray) enqueued = g_ptr_array_new();
    const struct misuses misuses = {by_use, by_release, enqueued};

    FOR_EACH(const struct object_group, group, triage->misuses)
        add_misuse(&misuses, group);
    FOR_EACH(struct judgement, judgement, triage->judgements)
        if (triage->misuses->len && may_follow_misuse(judgement))
            join_error(triage, &misuses, judgement);
}
