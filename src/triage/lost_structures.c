/* SPDX-License-Identifier: MIT */
/*
 * Shows a lost structure together with the blocks and handles in it. Memcheck does not say which
 * root points to an indirect loss, so they stay findings of their own.
 */
#include "triage/judgement.h"

#include "util/array.h"
#include "util/keyed.h"

/* Gives the finding that a judgement shows to be a cause, or NULL. */
typedef struct finding *cause_finder(const struct judgement *judgement, GHashTable *index);

static bool is_reported(const struct finding *finding)
{
    return finding->verdict == VERDICT_USER && finding->listed;
}

static bool is_lost_block(const struct judgement *judgement)
{
    return judgement->record->leak && is_reported(judgement->finding) &&
           !judgement->finding->object_type;
}

static void follow(struct finding *finding, struct finding *cause, const char *reason)
{
    if (!cause->company.cause)
        cause->company = (struct company){.cause = cause, .reason = reason};
    finding->company = cause->company;
    finding->company.follows = true;
}

/* `evidence` maps a finding to its judgements. It follows a cause only if they all have one. */
static void follow_causes(const struct triage *triage, GHashTable *evidence, cause_finder *find,
                          GHashTable *index, const char *reason)
{
    FOR_EACH(struct finding, finding, triage->report->findings) {
        const GPtrArray *judgements = keyed_list(evidence, (uintptr_t)finding);
        struct finding *cause = NULL;
        for (guint i = 0; i < judgements->len && (cause || !i); i++)
            cause = find(judgements->pdata[i], index);
        if (cause && cause != finding && !finding->company.cause)
            follow(finding, cause, reason);
    }
}

static uint64_t finding_of_block(const struct judgement *judgement)
{
    return is_lost_block(judgement) ? (uintptr_t)judgement->finding : 0;
}

static struct finding *find_call(const struct judgement *block, GHashTable *calls)
{
    const struct stack *stack = block->record->stack;

    for (unsigned i = 0; i < stack->depth; i++) {
        const struct object_group *group = keyed_get(calls, stack->frames[i]->place);
        if (group && is_near_objects(block, group))
            return group->finding;
    }
    return NULL;
}

/* A caller that keeps a helper's objects has also kept whatever else the helper made for it. */
static void follow_callers(const struct triage *triage)
{
    g_autoptr(GHashTable) calls = keyed_new(NULL);

    FOR_EACH(const struct object_group, group, triage->leaks)
        if (is_reported(group->finding) && group->finding->identity.made_at)
            keyed_put(calls, group->finding->site->place, group);
    if (!g_hash_table_size(calls))
        return;
    g_autoptr(GHashTable) blocks = judgements_by(triage, finding_of_block);
    follow_causes(triage, blocks, find_call, calls, "they all come from this one call");
}

/* Lists each root under every part of its stack that starts from the outer end. */
static GHashTable *index_roots(const struct triage *triage)
{
    GHashTable *roots = keyed_lists_new();

    FOR_EACH(const struct judgement, root, triage->judgements) {
        const struct stack *stack = root->record->stack;
        uint64_t callers = 0;
        if (!root->record->tally.indirect_bytes || root->view.role == ROLE_VENDOR)
            continue;
        for (unsigned i = stack->depth; i-- > 0;
             callers = frame_hash_under(callers, stack->frames[i]))
            keyed_append(roots, callers, root);
    }
    return roots;
}

/* The root that shares most callers with an indirect loss and has room for it, if only one does. */
static struct finding *find_root(const struct judgement *member, GHashTable *roots)
{
    const struct record *record = member->record;
    const struct judgement *found = NULL;
    uint64_t callers = 0;

    for (unsigned i = record->stack->depth; record->leak == LEAK_INDIRECT && i-- > 0;
         callers = frame_hash_under(callers, record->stack->frames[i])) {
        const GPtrArray *list = keyed_list(roots, callers);
        const struct judgement *only = NULL;
        bool several = list->len > MOST_ROOTS;
        for (guint at = 0; !several && at < list->len; at++) {
            const struct judgement *root = list->pdata[at];
            if (root->record->tally.indirect_bytes < record->tally.bytes ||
                !in_one_process(root, member))
                continue;
            several = only && only->finding != root->finding;
            only = root;
        }
        found = several ? NULL : only ? only : found;
    }
    return found && is_reported(found->finding) ? found->finding : NULL;
}

/* What shows where an object's handle is: the driver's lost blocks from the line that made it. */
static uint64_t finding_of_member(const struct judgement *judgement)
{
    const struct finding *objects = judgement->held_by_objects;

    if (!objects)
        return finding_of_block(judgement);
    const struct frame *made_at =
        objects->identity.made_at ? objects->identity.made_at : objects->site;
    return is_reported(objects) && judgement->record->leak <= LEAK_INDIRECT &&
                   frame_place(judgement->site) == frame_place(made_at)
               ? (uintptr_t)objects
               : 0;
}

static void follow_roots(const struct triage *triage)
{
    g_autoptr(GHashTable) roots = index_roots(triage);

    if (!g_hash_table_size(roots))
        return;
    g_autoptr(GHashTable) members = judgements_by(triage, finding_of_member);
    follow_causes(triage, members, find_root, roots,
                  "all are probably parts of one lost structure");
}

void find_lost_structures(const struct triage *triage)
{
    follow_callers(triage);
    follow_roots(triage);
}
