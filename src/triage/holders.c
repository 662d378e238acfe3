/* SPDX-License-Identifier: MIT */
/* Attributes members and handles to lost C++ objects, and driver memory to unreleased objects. */
#include "triage/search.h"

#include "util/array.h"
#include "util/keyed.h"

/* Fixed keys for the search indexes. All other keys in them are hashes of lines. */
enum { CXX_OBJECTS = 1, USERS_ROOTS, LEAKED_OBJECTS };

/* ---- A C++ object that was never deleted, its members and its handles are one fault. */

static bool is_lost_cxx_object(const struct judgement *judgement)
{
    return (judgement->record->leak & judgement->policy->leak_kinds) == LEAK_DEFINITE &&
           judgement->verdict == VERDICT_USER && judgement->site && judgement->view.callee &&
           g_str_has_prefix(judgement->view.callee, "operator new");
}

/* Whether the stack of `from` runs within the statement that allocates the C++ object. */
static bool is_constructing(const struct judgement *from, const struct judgement *object,
                            unsigned shared)
{
    return shared >= object->record->stack->depth - (unsigned)object->view.site_index &&
           (!from->record || object->record->tally.indirect_bytes);
}

static struct judgement *object_around(GHashTable *index, const struct judgement *from,
                                       const struct stack *stack)
{
    return index_find(index, (struct search){from, CXX_OBJECTS, stack, is_constructing, NULL});
}

static bool is_suspect_root(G_GNUC_UNUSED const struct judgement *from,
                            const struct judgement *block, G_GNUC_UNUSED unsigned shared)
{
    return block->record->leak == LEAK_DEFINITE && block->verdict == VERDICT_SUSPECT;
}

static bool is_indirect(G_GNUC_UNUSED const struct judgement *from, const struct judgement *block,
                        G_GNUC_UNUSED unsigned shared)
{
    return block->record->leak == LEAK_INDIRECT;
}

static uint64_t place_of_site(const struct judgement *judgement)
{
    return frame_place(judgement->site);
}

/*
 * For handles that bindings created after the construction, and that only lost blocks hold: returns
 * the user's lost C++ object if it is the only possible root, or else NULL.
 */
static struct judgement *only_root_of(GHashTable *index, const struct judgement *handles)
{
    const struct view *view = &handles->view;
    uint64_t line = frame_place(view->site);

    if (view->entry < 0 || view->site == view->stack->frames[view->entry] ||
        index_find(index, (struct search){handles, line, .fits = is_suspect_root}) ||
        !index_find(index, (struct search){handles, line, .fits = is_indirect}))
        return NULL;
    struct judgement *root =
        index_find(index, (struct search){handles, USERS_ROOTS, .identify = place_of_site});
    return root && is_lost_cxx_object(root) ? root : NULL;
}

static void relate_handles(GHashTable *index, struct judgement *handles)
{
    const GArray *retains = handles->objects->retains;
    struct judgement *object = object_around(index, handles, handles->objects->stack);

    for (guint i = 0; !object && i < retains->len; i++)
        object =
            object_around(index, handles, g_array_index(retains, struct reference_count, i).stack);
    object = object ? object : only_root_of(index, handles);
    if (object)
        propose_edge(handles, (struct edge){EDGE_HANDLE_IN_LOST_OBJECT, object, WORDING_OBJECTS});
}

static void relate_to_cxx_objects(const struct triage *triage)
{
    g_autoptr(GHashTable) index = keyed_lists_new();

    FOR_EACH(const struct judgement, judgement, triage->judgements)
        if (is_lost_cxx_object(judgement))
            index_add(index, CXX_OBJECTS, judgement->record->stack, judgement);
    if (!g_hash_table_size(index))
        return;
    FOR_EACH(struct judgement, judgement, triage->judgements) {
        const struct record *record = judgement->record;
        if (is_driver_leak(judgement))
            index_add(index, frame_place(judgement->site), NULL, judgement);
        if (judgement->verdict != VERDICT_USER)
            continue;
        if (record->tally.indirect_bytes)
            index_add(index, USERS_ROOTS, NULL, judgement);
        /* What a lost object's constructor allocated, its destructor would have freed. */
        if ((record->leak & judgement->policy->leak_kinds) == LEAK_INDIRECT)
            propose(judgement, EDGE_MEMBER_OF_LOST_OBJECT,
                    object_around(index, judgement, record->stack));
    }
    FOR_EACH(struct judgement, handles, triage->leaks)
        if (handles->verdict == VERDICT_USER)
            relate_handles(index, handles);
}

/* ---- An unreleased object keeps the driver's memory alive. */

/* Whether an unreleased object from another line may be what keeps this driver memory alive. */
static bool may_serve_objects(const struct judgement *judgement)
{
    const struct view *view = &judgement->view;

    if (belongs_to_context(judgement))
        return true;
    if (!view->tracked || is_known_noise(judgement))
        return false;
    return judgement->verdict == VERDICT_SUSPECT ||
           (judgement->record->leak != LEAK_DEFINITE && !view_is_drivers_own_work(view) &&
            (view->api_traits & TRAIT_CREATES) && !(view->api_traits & TRAIT_CREATES_CONTEXT));
}

static void add_leaks(GHashTable *index, const GPtrArray *leaks, enum verdict verdict)
{
    FOR_EACH(const struct judgement, leak, leaks) {
        if (leak->verdict != verdict)
            continue;
        index_add(index, LEAKED_OBJECTS, leak->objects->stack, leak);
        if (leak->view.site)
            index_add(index, leak->view.site->place, leak->objects->stack, leak);
    }
}

static void relate_to_leaked_objects(const struct triage *triage)
{
    g_autoptr(GHashTable) index = keyed_lists_new();

    /* Reported leaks come first, since an ignored leak would hide the memory that it holds. */
    add_leaks(index, triage->leaks, VERDICT_USER);
    add_leaks(index, triage->leaks, VERDICT_SUSPECT);
    add_leaks(index, triage->leaks, VERDICT_SUPPRESSED);
    FOR_EACH(struct judgement, block, triage->judgements) {
        if (!triage->leaks->len || !is_driver_leak(block) || block->view.family)
            continue;
        struct search search = {block, frame_place(block->site), .stack = block->record->stack};
        struct judgement *objects = index_find(index, search);
        if ((!objects || view_is_drivers_own_work(&block->view)) && !may_serve_objects(block))
            continue;
        search.key = LEAKED_OBJECTS;
        propose(block, EDGE_UNRELEASED_OBJECT, objects ? objects : index_find(index, search));
    }
}

void relate_holders(const struct triage *triage)
{
    relate_to_cxx_objects(triage);
    relate_to_leaked_objects(triage);
}
