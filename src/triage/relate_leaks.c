/* SPDX-License-Identifier: MIT */
/* Finds the memory that is alive only because of something else, so one bug stays one finding. */
#include "triage/judgement.h"

#include "util/array.h"

/*
 * A driver that keeps its objects reachable has a handful of records beyond its start-up, and over
 * a hundred for a context even when reachable blocks are not shown.
 */
#define RECORDS_OF_A_CONTEXT 64

/* Every indirect loss is compared with every root, so only the largest roots take part. */
#define MOST_ROOTS 256

static bool is_driver_leak(const struct judgement *judgement)
{
    return judgement->record->leak && judgement->view.role == ROLE_VENDOR &&
           (judgement->verdict == VERDICT_VENDOR || judgement->verdict == VERDICT_SUSPECT);
}

static bool is_known_noise(const struct trial *trial, const struct judgement *judgement)
{
    return reference_has(trial->reference, trial->classifier, judgement->record, &judgement->view);
}

/* Whether it is the sort of memory that such a driver would have freed with the last context. */
static bool belongs_to_context(const struct trial *trial, const struct judgement *judgement)
{
    const struct view *view = &judgement->view;

    return is_driver_leak(judgement) && (view->actor_traits & TRAIT_KEEPS_OBJECTS) &&
           !(view->actor_traits & TRAIT_STARTUP) && (!view->under_loader || view->tracked) &&
           !judgement->record->only_in_forks && !is_known_noise(trial, judgement);
}

/* How many frames two stacks share at their outer ends. */
static unsigned shared_callers(const struct stack *a, const struct stack *b)
{
    unsigned shared = 0;

    while (shared < a->depth && shared < b->depth) {
        const struct frame *x = a->frames[a->depth - 1 - shared];
        const struct frame *y = b->frames[b->depth - 1 - shared];
        if (x != y &&
            (x->line ? x->line != y->line || g_strcmp0(x->file, y->file) : x->ip != y->ip))
            break;
        shared++;
    }
    return shared;
}

/* ---- With the tracker */

/* The unreleased objects made on the record's line or, failing that, nearest to it. */
static struct finding *nearest_objects(const struct trial *trial, const struct judgement *judgement,
                                       GHashTable *by_place, bool *same_line)
{
    uint64_t place = frame_place(judgement->site);
    struct finding *best = judgement->site ? g_hash_table_lookup(by_place, &place) : NULL;
    unsigned best_score = 0;

    *same_line = best != NULL;
    for (guint i = 0; !*same_line && i < MIN(trial->leaks->len, MOST_ROOTS); i++) {
        const struct object_group *group = trial->leaks->pdata[i];
        const struct object_record *site = group->sites->pdata[0];
        /* A reported leak is preferred to an ignored one, which would take its memory along. */
        unsigned score = 2 * (shared_callers(judgement->record->stack, site->stack) + 1) +
                         (group->finding->verdict == VERDICT_USER);
        if (score > best_score) {
            best = group->finding;
            best_score = score;
        }
    }
    return best;
}

/* Whether an unreleased object that was made on another line may be what keeps this alive. */
static bool may_serve_objects(const struct trial *trial, const struct judgement *judgement)
{
    const struct view *view = &judgement->view;

    if (belongs_to_context(trial, judgement))
        return true;
    if (!view->tracked || is_known_noise(trial, judgement))
        return false;
    return judgement->verdict == VERDICT_SUSPECT ||
           (judgement->record->leak != LEAK_DEFINITE && !is_drivers_own_work(view) &&
            (view->api_traits & TRAIT_CREATES) && !(view->api_traits & TRAIT_CREATES_CONTEXT));
}

static void hold_by_objects(const struct trial *trial)
{
    g_autoptr(GHashTable) by_place =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);

    FOR_EACH(const struct object_group, group, trial->leaks) {
        FOR_EACH(const struct object_record, site, group->sites) {
            uint64_t place = frame_place(classifier_view_call(trial->classifier, site->stack).site);
            g_hash_table_insert(by_place, g_memdup2(&place, sizeof place), group->finding);
        }
    }
    FOR_EACH(struct judgement, judgement, trial->judgements) {
        if (!is_driver_leak(judgement))
            continue;
        bool same_line = false;
        struct finding *objects = nearest_objects(trial, judgement, by_place, &same_line);
        if ((same_line && !is_drivers_own_work(&judgement->view)) ||
            may_serve_objects(trial, judgement)) {
            judgement->held_by_objects = objects;
            rule(judgement, VERDICT_HELD, "An object that was never released keeps this alive.",
                 NULL);
        }
    }
}

/* ---- A leaked C++ object with handles inside */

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
    return site < own->depth && shared_callers(stack, own) >= own->depth - site;
}

static bool is_made_within(const struct object_group *group, const struct judgement *allocation)
{
    FOR_EACH(const struct object_record, site, group->sites) {
        bool within = runs_within(site->stack, allocation);
        for (guint i = 0; i < site->retains->len; i++)
            within |= runs_within(g_array_index(site->retains, struct reference_count, i).stack,
                                  allocation);
        if (!within)
            return false;
    }
    return true;
}

/* Whether wrappers made the objects, and Memcheck found their handles only in lost blocks. */
static bool is_inside_lost_block(const struct trial *trial, const struct object_group *group)
{
    const struct object_record *site = group->sites->pdata[0];
    struct view view = classifier_view_call(trial->classifier, site->stack);
    bool indirect = false;

    if (view.entry < 0 || view.site == site->stack->frames[view.entry])
        return false;
    FOR_EACH(const struct judgement, judgement, trial->judgements) {
        if (!is_driver_leak(judgement) || frame_place(judgement->site) != frame_place(view.site))
            continue;
        if (judgement->record->leak == LEAK_DEFINITE && judgement->verdict == VERDICT_SUSPECT)
            return false;
        indirect |= judgement->record->leak == LEAK_INDIRECT;
    }
    return indirect;
}

static struct judgement *find_wrapper(const struct trial *trial, const struct object_group *group,
                                      const GPtrArray *lost)
{
    struct judgement *only_root = NULL;
    bool several = false;

    FOR_EACH(struct judgement, allocation, lost) {
        if (is_made_within(group, allocation))
            return allocation;
        if (allocation->record->tally.indirect_bytes) {
            several |= only_root && frame_place(only_root->site) != frame_place(allocation->site);
            only_root = allocation;
        }
    }
    return only_root && !several && is_inside_lost_block(trial, group) ? only_root : NULL;
}

/* Deleting the wrapper releases the handles, so its line is the one to fix. */
static void join_wrapper(const struct trial *trial, struct object_group *group,
                         struct judgement *wrapper)
{
    struct finding *finding = group->finding;

    if (wrapper->merges_into) {
        struct finding *first = wrapper->merges_into;
        finding_add_context(first, intern_printf("and %s, created", finding->summary),
                            g_array_copy(finding->evidence.stack));
        group->finding = first;
        g_ptr_array_remove(trial->report->findings, finding);
        return;
    }
    finding->site = wrapper->site;
    finding->identity.callee = intern("operator");
    finding->reason = "A C++ object that holds the handle was never deleted.";
    finding->advice = "delete the object that this line allocates";
    g_ptr_array_set_size(finding->evidence.retains, 0);
    finding_add_context(finding, "inside an object allocated",
                        classifier_own(trial->classifier, wrapper->record->stack));
    uint64_t place = frame_place(wrapper->site);
    FOR_EACH(struct judgement, judgement, trial->judgements)
        if (judgement->verdict == VERDICT_USER && judgement->record->leak &&
            (judgement->record->leak & trial->leak_kinds) && frame_place(judgement->site) == place)
            judgement->merges_into = finding;
}

/* What a lost object's constructor allocated, its destructor would have freed. */
static void join_members(const struct trial *trial, const GPtrArray *lost)
{
    FOR_EACH(struct judgement, member, trial->judgements) {
        if (member->verdict != VERDICT_USER || member->record->leak != LEAK_INDIRECT)
            continue;
        for (guint i = 0; i < MIN(lost->len, MOST_ROOTS); i++) {
            const struct judgement *object = lost->pdata[i];
            if (object->record->tally.indirect_bytes &&
                runs_within(member->record->stack, object)) {
                member->site = object->site;
                member->view.callee = object->view.callee;
                break;
            }
        }
    }
}

static void join_wrappers(const struct trial *trial)
{
    g_autoptr(GPtrArray) lost = g_ptr_array_new();

    FOR_EACH(struct judgement, judgement, trial->judgements)
        if (is_lost_cxx_object(judgement) && (trial->leak_kinds & LEAK_DEFINITE))
            g_ptr_array_add(lost, judgement);
    join_members(trial, lost);
    FOR_EACH(struct object_group, group, trial->leaks) {
        struct judgement *wrapper =
            group->finding->verdict == VERDICT_USER ? find_wrapper(trial, group, lost) : NULL;
        if (wrapper)
            join_wrapper(trial, group, wrapper);
    }
}

/* ---- From the log alone */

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

static void hold_by_context(const struct trial *trial)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    g_autoptr(GHashTable) roots = g_hash_table_new(NULL, NULL);

    FOR_EACH(struct judgement, judgement, trial->judgements)
        if (belongs_to_context(trial, judgement) && !judgement->view.tracked)
            g_ptr_array_add(candidates, judgement);
    struct judgement *context = find_context(candidates, roots);
    if (!context)
        return;

    FOR_EACH(struct judgement, judgement, candidates) {
        if (judgement->site == context->site ||
            (judgement->site && g_hash_table_contains(roots, judgement->site))) {
            judgement->live_context = true;
            judgement->unjudged = !judgement->site;
            rule(judgement, VERDICT_SUSPECT,
                 "A whole context is still alive, so it or an object in it was never released.",
                 "run the program with 'vgcl run', which names the object");
        } else if (judgement->verdict == VERDICT_VENDOR) {
            judgement->held_by = context;
            rule(judgement, VERDICT_HELD, "The context that is still alive holds this.", NULL);
        }
    }
}

/* Memory that a correct program does not leave under such a call is worth a look. */
static void suspect_beyond_reference(const struct trial *trial)
{
    FOR_EACH(struct judgement, judgement, trial->judgements) {
        const struct view *view = &judgement->view;
        bool in_context = judgement->held_by != NULL;
        bool kept = is_driver_leak(judgement) && judgement->verdict == VERDICT_VENDOR &&
                    judgement->record->leak != LEAK_INDIRECT && trial->reference->thorough;

        if ((!in_context && !kept) || view->entry < 0 || view->tracked ||
            is_drivers_own_work(view) || (view->leaf_traits & (TRAIT_INTERNAL | TRAIT_STRING)) ||
            (view->api && !(view->api_traits & TRAIT_CREATES)) ||
            judgement->record->only_in_forks ||
            !reference_covers_vendor(trial->reference, view->vendor) ||
            is_known_noise(trial, judgement))
            continue;
        judgement->held_by = NULL;
        rule(judgement, VERDICT_SUSPECT,
             "The driver keeps memory under this call that it does not for a correct program.",
             "release the object that this call creates, or settle it with 'vgcl run'");
    }
}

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
        unsigned score = 1 + shared_callers(judgement->record->stack, root->record->stack);
        if (score > best_score &&
            (!best || root->record->tally.indirect_bytes >= judgement->record->tally.bytes)) {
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

/*
 * Of a lost cycle, such as a context and its inner queue, Memcheck calls the block with the lowest
 * address definitely lost, even if a lost object points into the cycle.
 */
static void hold_cycles(const GPtrArray *roots)
{
    g_autoptr(GPtrArray) objects = g_ptr_array_new();

    FOR_EACH(struct judgement, root, roots)
        if (is_suspect_root(root) && !is_too_small_for_an_object(root))
            g_ptr_array_add(objects, root);
    FOR_EACH(struct judgement, root, roots) {
        if (!objects->len || !is_suspect_root(root) || !is_too_small_for_an_object(root))
            continue;
        root->held_by = find_root(root, objects);
        rule(root, VERDICT_HELD, "This is no object, but part of one that a lost object points to.",
             NULL);
    }
}

static void hold_by_roots(const struct trial *trial)
{
    g_autoptr(GPtrArray) roots = g_ptr_array_new();

    FOR_EACH(struct judgement, judgement, trial->judgements)
        if (judgement->record->tally.indirect_bytes)
            g_ptr_array_add(roots, judgement);
    g_ptr_array_sort(roots, by_indirect_bytes);
    hold_cycles(roots);

    FOR_EACH(struct judgement, judgement, trial->judgements) {
        if (judgement->record->leak != LEAK_INDIRECT || judgement->verdict != VERDICT_VENDOR)
            continue;
        struct judgement *root = find_root(judgement, roots);
        if (!root || root->verdict > VERDICT_HELD)
            continue;
        judgement->held_by_objects = root->held_by_objects;
        judgement->held_by = root->verdict == VERDICT_HELD ? root->held_by : root;
        rule(judgement, VERDICT_HELD, "Only lost blocks point to this, so it goes with them.",
             NULL);
    }
}

void relate_leaks(const struct trial *trial)
{
    join_wrappers(trial);
    if (trial->leaks->len)
        hold_by_objects(trial);
    if (!trial->log->stopped)
        hold_by_context(trial);
    if (trial->reference && !trial->log->stopped)
        suspect_beyond_reference(trial);
    hold_by_roots(trial);
}
