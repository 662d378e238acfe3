/* SPDX-License-Identifier: MIT */
/* Makes one finding of a C++ object that was never deleted, its members and its handles. */
#include "triage/judgement.h"

#include "util/array.h"

static bool is_lost_cxx_object(const struct judgement *judgement)
{
    return judgement->record->leak == LEAK_DEFINITE && judgement->verdict == VERDICT_USER &&
           judgement->view.callee && g_str_has_prefix(judgement->view.callee, "operator new");
}

/* Whether the stack runs inside the statement that made the allocation, as a constructor does. */
static bool runs_within(const struct stack *stack, const struct judgement *allocation)
{
    const struct stack *own = allocation->record->stack;
    unsigned site = 0;

    while (site < own->depth && own->frames[site] != allocation->site)
        site++;
    return site < own->depth && stack_shared_callers(stack, own) >= own->depth - site;
}

static bool is_made_within(const struct object_group *group, const struct judgement *allocation)
{
    FOR_EACH(const struct object_record, objects, group->records) {
        bool within = runs_within(objects->stack, allocation);
        for (guint i = 0; i < objects->retains->len; i++)
            within |= runs_within(g_array_index(objects->retains, struct reference_count, i).stack,
                                  allocation);
        if (!within)
            return false;
    }
    return true;
}

/* Whether wrappers made the objects, and Memcheck found their handles only in lost blocks. */
static bool is_inside_lost_block(const struct triage *triage, const struct object_group *group)
{
    const struct object_record *objects = group->records->pdata[0];
    struct view view = classifier_view_call(group->policy->classifier, objects->stack);
    bool indirect = false;

    if (view.entry < 0 || view.site == objects->stack->frames[view.entry])
        return false;
    FOR_EACH(const struct judgement, judgement, triage->judgements) {
        if (!is_driver_leak(judgement) || frame_place(judgement->site) != frame_place(view.site) ||
            !is_near_objects(judgement, group))
            continue;
        if (judgement->record->leak == LEAK_DEFINITE && judgement->verdict == VERDICT_SUSPECT)
            return false;
        indirect |= judgement->record->leak == LEAK_INDIRECT;
    }
    return indirect;
}

static struct judgement *find_wrapper(const struct triage *triage, const struct object_group *group,
                                      const GPtrArray *lost)
{
    struct judgement *only_root = NULL;
    bool several = false;

    FOR_EACH(struct judgement, allocation, lost) {
        if (!is_near_objects(allocation, group))
            continue;
        if (is_made_within(group, allocation))
            return allocation;
        if (allocation->record->tally.indirect_bytes) {
            several |= only_root && frame_place(only_root->site) != frame_place(allocation->site);
            only_root = allocation;
        }
    }
    return only_root && !several && is_inside_lost_block(triage, group) ? only_root : NULL;
}

/* Deleting the wrapper releases the handles, so its line is the one to fix. */
static void join_wrapper(const struct triage *triage, struct object_group *group,
                         struct judgement *wrapper)
{
    struct finding *finding = group->finding;

    if (wrapper->merges_into) {
        struct finding *first = wrapper->merges_into;
        finding_add_context(first, intern_printf("and %s, created", finding->summary),
                            g_array_copy(finding->evidence.stack));
        g_ptr_array_extend(first->evidence.objects, group->records, NULL, NULL);
        group->finding = first;
        g_ptr_array_remove(triage->report->findings, finding);
        return;
    }
    finding->site = wrapper->site;
    finding->identity.made_at = NULL;
    finding->identity.callee = intern("operator");
    finding->reason = "A C++ object that holds the handle was never deleted.";
    finding->advice = "delete the object that this line allocates";
    g_ptr_array_set_size(finding->references.retains, 0);
    g_ptr_array_set_size(finding->references.unmatched, 0);
    finding_add_context(finding, "inside an object allocated",
                        classifier_own(wrapper->policy->classifier, wrapper->record->stack));
    uint64_t place = frame_place(wrapper->site);
    FOR_EACH(struct judgement, judgement, triage->judgements)
        if (judgement->verdict == VERDICT_USER && judgement->record->leak &&
            (judgement->record->leak & judgement->policy->leak_kinds) &&
            frame_place(judgement->site) == place)
            judgement->merges_into = finding;
}

/* What a lost object's constructor allocated, its destructor would have freed. */
static void join_members(const struct triage *triage, const GPtrArray *lost)
{
    FOR_EACH(struct judgement, member, triage->judgements) {
        if (member->verdict != VERDICT_USER || member->record->leak != LEAK_INDIRECT)
            continue;
        for (guint i = 0; i < MIN(lost->len, MOST_ROOTS); i++) {
            const struct judgement *object = lost->pdata[i];
            if (object->record->tally.indirect_bytes &&
                runs_within(member->record->stack, object) && in_one_process(member, object)) {
                member->site = object->site;
                member->view.callee = object->view.callee;
                break;
            }
        }
    }
}

void join_wrappers(const struct triage *triage)
{
    g_autoptr(GPtrArray) lost = g_ptr_array_new();

    FOR_EACH(struct judgement, judgement, triage->judgements)
        if (is_lost_cxx_object(judgement) && (judgement->policy->leak_kinds & LEAK_DEFINITE))
            g_ptr_array_add(lost, judgement);
    join_members(triage, lost);
    FOR_EACH(struct object_group, group, triage->leaks) {
        struct judgement *wrapper =
            group->finding->verdict == VERDICT_USER ? find_wrapper(triage, group, lost) : NULL;
        if (wrapper)
            join_wrapper(triage, group, wrapper);
    }
}
