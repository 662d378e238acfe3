/* SPDX-License-Identifier: MIT */
/* Attributes indirectly lost blocks to their root: the lost block that probably points to them. */
#include "triage/search.h"

#include "util/array.h"
#include "util/keyed.h"

static int by_indirect_bytes(gconstpointer a, gconstpointer b)
{
    return COMPARE(((const struct judgement *)SORTED(b))->record->tally.indirect_bytes,
                   ((const struct judgement *)SORTED(a))->record->tally.indirect_bytes);
}

bool has_room_for(const struct judgement *member, const struct judgement *root,
                  G_GNUC_UNUSED unsigned shared)
{
    return root->record->tally.indirect_bytes >= member->record->tally.bytes;
}

/* The likeliest root shares most callers with the record and has room for it, or is the largest. */
static struct judgement *find_root(GHashTable *roots, const struct judgement *member)
{
    struct judgement *root = index_find(
        roots, (struct search){member, .stack = member->record->stack, .fits = has_room_for});

    return root ? root : index_first(roots, member, 0);
}

/* An OpenCL object holds a pointer to its dispatch table, and more besides. */
static bool is_too_small_for_an_object(const struct judgement *judgement)
{
    return judgement->record->tally.bytes <= judgement->record->tally.count * sizeof(uint64_t);
}

/* A creating call allocates its object first, and the object's parts in functions further in. */
static bool is_part_of_an_object(const struct triage *triage, const struct judgement *root)
{
    if (is_too_small_for_an_object(root))
        return true;
    FOR_EACH(const struct judgement, object, triage->judgements)
        if (object->site == root->site && object->record->leak == LEAK_INDIRECT &&
            is_driver_leak(object) && object->view.actor_depth < root->view.actor_depth &&
            !is_too_small_for_an_object(object) &&
            object->record->tally.bytes <= root->record->tally.indirect_bytes &&
            in_one_process(object, root))
            return true;
    return false;
}

/*
 * In a lost cycle, such as a context and its inner queue, Memcheck calls the block with the lowest
 * address definitely lost. If a lost object points to that block, the whole cycle counts as the
 * object's indirect loss. If it points to another block, the cycle stays a separate root. This
 * function attributes such a root to the object too.
 */
static void hold_cycles(const struct triage *triage, const GPtrArray *roots)
{
    g_autoptr(GHashTable) objects = keyed_lists_new();
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    unsigned count = 0;

    FOR_EACH(struct judgement, root, roots) {
        if (!is_driver_leak(root) || root->verdict != VERDICT_SUSPECT || count++ >= MOST_CANDIDATES)
            continue;
        if (is_part_of_an_object(triage, root))
            g_ptr_array_add(parts, root);
        else
            index_add(objects, 0, root->record->stack, root);
    }
    FOR_EACH(struct judgement, part, parts)
        propose(part, EDGE_PART_OF_OBJECT, find_root(objects, part));
}

static bool may_be_in_a_cycle(const struct judgement *judgement)
{
    const struct view *view = &judgement->view;

    return judgement->record->leak == LEAK_INDIRECT && judgement->verdict == VERDICT_VENDOR &&
           record_process(judgement->record)->memcheck.by_sanitizer &&
           !record_process(judgement->record)->tracking && (view->entry >= 0 || view->cut) &&
           !view_is_drivers_own_work(view) && !view_makes_no_object(view) &&
           !(view->leaf_traits & TRAIT_STRING) && !is_known_noise(judgement);
}

/* A context is kept alive by its objects, and a call allocates an object before its parts. */
static bool is_likelier_object(const struct judgement *a, const struct judgement *b)
{
    bool a_is_context = a->view.api_traits & TRAIT_CREATES_CONTEXT;
    bool b_is_context = b->view.api_traits & TRAIT_CREATES_CONTEXT;

    return a_is_context != b_is_context ? b_is_context : a->view.actor_depth < b->view.actor_depth;
}

static bool may_root_cycle(const struct judgement *member, const struct judgement *root,
                           G_GNUC_UNUSED unsigned shared)
{
    return root->view.role == ROLE_VENDOR &&
           (root->verdict != VERDICT_VENDOR || member->view.entry < 0);
}

/* LeakSanitizer calls every block of a lost cycle indirect, so one has to stand for its root. */
static void suspect_rootless_cycles(const struct triage *triage, GHashTable *roots)
{
    g_autoptr(GPtrArray) orphans = g_ptr_array_new();
    struct judgement *chosen = NULL;

    FOR_EACH(struct judgement, judgement, triage->judgements) {
        if (!may_be_in_a_cycle(judgement) ||
            index_find(roots, (struct search){judgement, .fits = may_root_cycle}))
            continue;
        g_ptr_array_add(orphans, judgement);
        if (!chosen || is_likelier_object(judgement, chosen))
            chosen = judgement;
    }
    FOR_EACH(struct judgement, orphan, orphans)
        propose(orphan, EDGE_IN_ROOTLESS_CYCLE, chosen);
    if (chosen)
        propose_edge(chosen, (struct edge){.reason = EDGE_ROOTLESS_CYCLE});
}

/*
 * A suppression of the user's own lost block also covers the user's blocks that only it points to.
 * `covered` maps a root to how many of its indirect bytes have been suppressed so far.
 */
static void suppress_with_root(GHashTable *covered, struct judgement *member,
                               struct judgement *root)
{
    gsize bytes = GPOINTER_TO_SIZE(g_hash_table_lookup(covered, root));

    if (!root || root->verdict != VERDICT_SUPPRESSED || root->view.role != ROLE_USER ||
        member->record->tally.bytes > root->record->tally.indirect_bytes - bytes)
        return;
    g_hash_table_insert(covered, root, GSIZE_TO_POINTER(bytes + member->record->tally.bytes));
    propose_edge(member, (struct edge){.reason = EDGE_SUPPRESSED_ROOT});
}

void relate_lost_roots(const struct triage *triage)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_autoptr(GHashTable) roots = keyed_lists_new();
    g_autoptr(GHashTable) covered = g_hash_table_new(NULL, NULL);

    FOR_EACH(struct judgement, judgement, triage->judgements)
        if (judgement->record->tally.indirect_bytes)
            g_ptr_array_add(sorted, judgement);
    g_ptr_array_sort(sorted, by_indirect_bytes);
    FOR_EACH(const struct judgement, root, sorted)
        index_add(roots, 0, root->record->stack, root);
    hold_cycles(triage, sorted);
    suspect_rootless_cycles(triage, roots);
    FOR_EACH(struct judgement, member, triage->judgements) {
        if (member->record->leak == LEAK_INDIRECT && member->verdict == VERDICT_USER)
            suppress_with_root(covered, member, find_root(roots, member));
        else if (member->record->leak == LEAK_INDIRECT && member->verdict == VERDICT_VENDOR)
            propose(member, EDGE_LOST_ROOT, find_root(roots, member));
    }
}
