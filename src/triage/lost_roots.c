/* SPDX-License-Identifier: MIT */
/* Gives a lost block the driver memory that only it points to. */
#include "triage/judgement.h"

#include "util/array.h"

static int by_indirect_bytes(gconstpointer a, gconstpointer b)
{
    return COMPARE(((const struct judgement *)SORTED(b))->record->tally.indirect_bytes,
                   ((const struct judgement *)SORTED(a))->record->tally.indirect_bytes);
}

/* The likeliest root shares most callers with the record, and has room for it. */
static struct judgement *find_root(const struct judgement *judgement, const GPtrArray *roots)
{
    struct judgement *best = NULL;
    unsigned best_score = 0;

    for (guint i = 0; i < MIN(roots->len, MOST_ROOTS); i++) {
        struct judgement *root = roots->pdata[i];
        unsigned score = 1 + stack_shared_callers(judgement->record->stack, root->record->stack);
        if (score > best_score &&
            (!best || root->record->tally.indirect_bytes >= judgement->record->tally.bytes) &&
            in_one_process(judgement, root)) {
            best = root;
            best_score = score;
        }
    }
    return best;
}

static bool is_suspect_root(const struct judgement *judgement)
{
    return is_driver_leak(judgement) && judgement->verdict == VERDICT_SUSPECT &&
           !judgement->live_context;
}

/* An object has a dispatch table's pointer and more. */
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
 * Of a lost cycle, such as a context and its inner queue, Memcheck calls the block with the lowest
 * address definitely lost. A lost object that points to that very block takes the cycle in, and
 * one that points to another of its blocks does not. This makes the second case like the first.
 */
static void hold_cycles(const struct triage *triage, const GPtrArray *roots)
{
    g_autoptr(GPtrArray) objects = g_ptr_array_new();
    g_autoptr(GPtrArray) parts = g_ptr_array_new();

    FOR_EACH(struct judgement, root, roots)
        if (is_suspect_root(root) && objects->len + parts->len < MOST_ROOTS)
            g_ptr_array_add(is_part_of_an_object(triage, root) ? parts : objects, root);
    FOR_EACH(struct judgement, part, parts) {
        part->held_by = find_root(part, objects);
        if (part->held_by)
            set_verdict(part, VERDICT_HELD,
                        "This is no object, but part of one that a lost object points to.", NULL);
    }
}

static bool may_be_in_a_cycle(const struct judgement *judgement)
{
    const struct view *view = &judgement->view;

    return judgement->record->leak == LEAK_INDIRECT && judgement->verdict == VERDICT_VENDOR &&
           record_process(judgement->record)->memcheck.by_sanitizer &&
           !record_process(judgement->record)->tracking && (view->entry >= 0 || view->cut) &&
           !is_drivers_own_work(view) && !view_makes_no_object(view) &&
           !(view->leaf_traits & TRAIT_STRING) && !is_known_noise(judgement);
}

/* A context is kept by what is in it, and a call allocates its object before the object's parts. */
static bool is_likelier_object(const struct judgement *a, const struct judgement *b)
{
    bool a_is_context = a->view.api_traits & TRAIT_CREATES_CONTEXT;
    bool b_is_context = b->view.api_traits & TRAIT_CREATES_CONTEXT;

    return a_is_context != b_is_context ? b_is_context : a->view.actor_depth < b->view.actor_depth;
}

/* LeakSanitizer calls every block of a lost cycle indirect, so one of them has to stand for its
 * root. */
static void suspect_rootless_cycles(const struct triage *triage, const GPtrArray *roots)
{
    g_autoptr(GPtrArray) orphans = g_ptr_array_new();
    struct judgement *chosen = NULL;

    FOR_EACH(struct judgement, judgement, triage->judgements) {
        bool rooted = !may_be_in_a_cycle(judgement);
        for (guint i = 0; !rooted && i < MIN(roots->len, MOST_ROOTS); i++) {
            const struct judgement *root = roots->pdata[i];
            rooted = root->view.role == ROLE_VENDOR &&
                     (root->verdict != VERDICT_VENDOR || judgement->view.entry < 0) &&
                     in_one_process(judgement, root);
        }
        if (rooted)
            continue;
        g_ptr_array_add(orphans, judgement);
        if (!chosen || is_likelier_object(judgement, chosen))
            chosen = judgement;
    }
    FOR_EACH(struct judgement, orphan, orphans) {
        orphan->held_by = orphan == chosen ? NULL : chosen;
        if (orphan == chosen)
            set_verdict(orphan, VERDICT_SUSPECT,
                        "The driver lost blocks that point to each other, as it does when an "
                        "object is not released.",
                        "settle it with 'vgcl run', which tracks every object");
        else
            set_verdict(orphan, VERDICT_HELD,
                        "Only lost blocks point to this, so it goes with them.", NULL);
    }
}

/* A rule for the user's own lost block covers the user's blocks that only it points to. */
static void suppress_with_roots(const struct triage *triage, const GPtrArray *roots)
{
    FOR_EACH(struct judgement, judgement, triage->judgements) {
        if (judgement->record->leak != LEAK_INDIRECT || judgement->verdict != VERDICT_USER ||
            judgement->merges_into)
            continue;
        struct judgement *root = find_root(judgement, roots);
        if (!root || root->verdict != VERDICT_SUPPRESSED || root->view.role != ROLE_USER ||
            judgement->record->tally.bytes >
                root->record->tally.indirect_bytes - root->covered_bytes)
            continue;
        root->covered_bytes += judgement->record->tally.bytes;
        set_verdict(judgement, VERDICT_SUPPRESSED, "Only a suppressed lost block points to this.",
                    NULL);
    }
}

void hold_by_roots(const struct triage *triage)
{
    g_autoptr(GPtrArray) roots = g_ptr_array_new();

    FOR_EACH(struct judgement, judgement, triage->judgements)
        if (judgement->record->tally.indirect_bytes)
            g_ptr_array_add(roots, judgement);
    g_ptr_array_sort(roots, by_indirect_bytes);
    hold_cycles(triage, roots);
    suspect_rootless_cycles(triage, roots);
    suppress_with_roots(triage, roots);

    FOR_EACH(struct judgement, judgement, triage->judgements) {
        if (judgement->record->leak != LEAK_INDIRECT || judgement->verdict != VERDICT_VENDOR)
            continue;
        struct judgement *root = find_root(judgement, roots);
        if (!root || root->verdict > VERDICT_HELD)
            continue;
        judgement->held_by_objects = root->held_by_objects;
        judgement->held_by = root->verdict == VERDICT_HELD ? root->held_by : root;
        set_verdict(judgement, VERDICT_HELD,
                    "Only lost blocks point to this, so it goes with them.", NULL);
    }
}
