/* SPDX-License-Identifier: MIT */
/* Makes one finding of a C++ object that was never deleted, its members and its handles. */
#include "triage/judgement.h"

#include "util/array.h"
#include "util/keyed.h"

struct joining {
    const struct triage *triage;
    GPtrArray *roots;    /* the user's lost blocks that point to other lost blocks */
    GHashTable *by_site; /* of the judgements of leaks */
    GHashTable *joined;  /* the findings that have become part of another */
};

static bool is_lost_cxx_object(const struct judgement *judgement)
{
    return (judgement->record->leak & judgement->policy->leak_kinds) == LEAK_DEFINITE &&
           judgement->verdict == VERDICT_USER && judgement->view.callee &&
           g_str_has_prefix(judgement->view.callee, "operator new");
}

void find_lost_objects(const struct triage *triage)
{
    FOR_EACH(const struct judgement, judgement, triage->judgements) {
        if (!is_lost_cxx_object(judgement) || !judgement->site)
            continue;
        const struct stack *stack = judgement->record->stack;
        uint64_t callers = 0;
        for (int i = (int)stack->depth - 1; i >= judgement->view.site_index; i--)
            callers = frame_hash_under(callers, stack->frames[i]);
        keyed_append(triage->lost_objects, callers, judgement);
    }
}

/* The innermost that fits, of the lost objects in whose allocating statement the stack runs. */
static struct judgement *allocation_around(const struct triage *triage, const struct stack *stack,
                                           bool (*fits)(const struct judgement *allocation,
                                                        const void *data),
                                           const void *data)
{
    struct judgement *found = NULL;
    uint64_t callers = 0;

    for (unsigned i = stack->depth; g_hash_table_size(triage->lost_objects) && i-- > 0;) {
        callers = frame_hash_under(callers, stack->frames[i]);
        const GPtrArray *allocations = keyed_list(triage->lost_objects, callers);
        FOR_EACH(struct judgement, allocation, allocations)
            if (fits(allocation, data))
                found = allocation;
    }
    return found;
}

static bool may_hold_handles(const struct judgement *allocation, const void *tracking)
{
    return is_near_tracking(allocation, tracking);
}

struct judgement *wrapper_around(const struct triage *triage, const struct object_record *objects)
{
    struct judgement *wrapper =
        allocation_around(triage, objects->stack, may_hold_handles, objects->tracking);

    for (guint i = 0; !wrapper && i < objects->retains->len; i++)
        wrapper = allocation_around(
            triage, g_array_index(objects->retains, struct reference_count, i).stack,
            may_hold_handles, objects->tracking);
    return wrapper;
}

static bool may_hold_member(const struct judgement *allocation, const void *member)
{
    return allocation->record->tally.indirect_bytes && in_one_process(member, allocation);
}

/* What a lost object's constructor allocated, its destructor would have freed. */
static void join_members(const struct triage *triage)
{
    FOR_EACH(struct judgement, member, triage->judgements) {
        if (member->verdict != VERDICT_USER || member->record->leak != LEAK_INDIRECT)
            continue;
        const struct judgement *object =
            allocation_around(triage, member->record->stack, may_hold_member, member);
        if (object) {
            member->site = object->site;
            member->view.callee = object->view.callee;
        }
    }
}

/* Whether wrappers made the objects, and Memcheck found their handles only in lost blocks. */
static bool is_inside_lost_block(const struct joining *joining, const struct object_group *group)
{
    const struct object_record *objects = group->records->pdata[0];
    struct view view = classifier_view_call(group->policy->classifier, objects->stack);
    const GPtrArray *on_line = keyed_list(joining->by_site, frame_place(view.site));
    bool indirect = false;

    if (view.entry < 0 || view.site == objects->stack->frames[view.entry])
        return false;
    FOR_EACH(const struct judgement, judgement, on_line) {
        if (!is_driver_leak(judgement) || !is_near_objects(judgement, group))
            continue;
        if (judgement->record->leak == LEAK_DEFINITE && judgement->verdict == VERDICT_SUSPECT)
            return false;
        indirect |= judgement->record->leak == LEAK_INDIRECT;
    }
    return indirect;
}

/* For handles that were put into an object after its construction. */
static struct judgement *find_only_root(const struct joining *joining,
                                        const struct object_group *group)
{
    struct judgement *only = NULL;

    if (group->finding->verdict != VERDICT_USER || !joining->roots->len ||
        !is_inside_lost_block(joining, group))
        return NULL;
    FOR_EACH(struct judgement, root, joining->roots) {
        if (!is_near_objects(root, group))
            continue;
        if (only && frame_place(only->site) != frame_place(root->site))
            return NULL;
        only = root;
    }
    return only && is_lost_cxx_object(only) ? only : NULL;
}

static void add_to_wrapper(const struct joining *joining, struct object_group *group,
                           struct finding *first)
{
    struct finding *finding = group->finding;

    finding_add_context(first, RELATION_CREATION,
                        intern_printf("and %s, created", finding->summary),
                        g_array_copy(finding->evidence.stack));
    g_ptr_array_extend(first->evidence.objects, group->records, NULL, NULL);
    group->finding = first;
    g_hash_table_add(joining->joined, finding);
}

/* Deleting the wrapper releases the handles, so its line is the one to fix. */
static void move_to_wrapper(const struct joining *joining, struct finding *finding,
                            const struct judgement *wrapper)
{
    const GPtrArray *on_line = keyed_list(joining->by_site, frame_place(wrapper->site));

    finding->site = wrapper->site;
    finding->identity.made_at = NULL;
    finding->identity.callee = intern("operator");
    finding->reason = "A C++ object that holds the handle was never deleted.";
    finding->advice = "delete the object that this line allocates";
    g_ptr_array_set_size(finding->references.retains, 0);
    g_ptr_array_set_size(finding->references.unmatched, 0);
    finding_add_context(finding, RELATION_ALLOCATION, "inside an object allocated",
                        classifier_own(wrapper->policy->classifier, wrapper->record->stack));
    FOR_EACH(struct judgement, judgement, on_line)
        if (judgement->verdict == VERDICT_USER &&
            (judgement->record->leak & judgement->policy->leak_kinds))
            judgement->merges_into = finding;
}

static void drop_joined(const struct joining *joining)
{
    GPtrArray *findings = joining->triage->report->findings;

    /* Their order does not matter yet. */
    for (guint i = findings->len; i-- > 0;)
        if (g_hash_table_contains(joining->joined, findings->pdata[i]))
            g_ptr_array_remove_index_fast(findings, i);
}

static uint64_t site_of_leak(const struct judgement *judgement)
{
    return judgement->record->leak ? frame_place(judgement->site) : 0;
}

void join_wrappers(const struct triage *triage)
{
    join_members(triage);

    g_autoptr(GPtrArray) roots = g_ptr_array_new();
    g_autoptr(GHashTable) by_site = judgements_by(triage, site_of_leak);
    g_autoptr(GHashTable) joined = g_hash_table_new(NULL, NULL);
    const struct joining joining = {triage, roots, by_site, joined};

    FOR_EACH(struct judgement, judgement, triage->judgements)
        if (judgement->verdict == VERDICT_USER && judgement->record->tally.indirect_bytes)
            g_ptr_array_add(roots, judgement);
    FOR_EACH(struct object_group, group, triage->leaks) {
        if (!group->wrapper)
            group->wrapper = find_only_root(&joining, group);
        const struct judgement *wrapper = group->wrapper;
        if (wrapper && wrapper->merges_into)
            add_to_wrapper(&joining, group, wrapper->merges_into);
        else if (wrapper)
            move_to_wrapper(&joining, group->finding, wrapper);
    }
    drop_joined(&joining);
}
