/* SPDX-License-Identifier: MIT */
/*
 * Groups findings that probably have one cause. The evidence is circumstantial, so they remain
 * separate findings, and are only shown together and counted as one fault.
 */
#include "triage/search.h"

#include "model/symbol.h"
#include "triage/constructors.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"
#include "util/text.h"

/* Without other evidence, two leaks in a function are as likely two oversights as one. */
#define FEWEST_WITHOUT_EVIDENCE 3

/* A leak over this many times as frequent as another grows with the workload, unlike the other. */
#define MOST_TIMES 2

struct leak {
    struct classifier *classifier;
    struct finding *finding;
    const struct stack *release;        /* of another object from the same line, or NULL */
    const struct object_record *record; /* the finding's first record */
    const struct frame *line;           /* the line that the report leads with */
    struct view view;   /* of the creation, or of the retain if `line` is a retain */
    bool in_holder;     /* the blamed line constructs the C++ object that holds the handles */
    uint64_t processes; /* a hash of the processes that have the leak */
};

/* Returns the frame that suggests a cause for the leak, or NULL. Leaks with equal *key share it. */
typedef const struct frame *cause_finder(const struct leak *leak, uint64_t *key);

static const char *name_of(const struct frame *frame)
{
    return frame->plain_name ? frame->plain_name : "one function";
}

static bool has_destructor(const struct stack *stack, const struct frame *constructor)
{
    for (unsigned i = 0; stack && i < stack->depth; i++) {
        const char *name = stack->frames[i]->plain_name;
        if (name && *name == '~' && g_strcmp0(name + 1, constructor->plain_name) == 0)
            return true;
    }
    return false;
}

/* If other objects from the line were released, this cause fits only if the destructor did that. */
static const struct frame *find_constructor(const struct leak *leak, uint64_t *key)
{
    const struct stack *stack = leak->view.stack;
    int outer = outer_constructor(leak->classifier, &leak->view, key);
    int inner = outer;

    if (outer < 0)
        return NULL;
    /* The blame may have gone to the line that constructs a member. */
    for (int i = leak->view.site_index; i < outer; i++)
        inner = stack->frames[i + 1] == leak->finding->site &&
                        symbol_is_constructor(stack->frames[i]->function) &&
                        leak->finding->identity.made_at
                    ? i
                    : inner;
    return !leak->finding->released || leak->finding->references.has_copy ||
                   has_destructor(leak->release, stack->frames[inner])
               ? stack->frames[inner]
               : NULL;
}

static const char *explain_constructor(const struct frame *constructor)
{
    return intern_printf("all belong to a %s that was never deleted, or does not release them",
                         name_of(constructor));
}

static const struct frame *find_call(const struct leak *leak, uint64_t *key)
{
    *key = frame_exact_place(leak->line);
    /* An interpreter's frame stands for every line of its script. */
    return leak->view.interpreter && !leak->line->line ? NULL : leak->line;
}

static const char *explain_call(G_GNUC_UNUSED const struct frame *site)
{
    return "they all come from this one line";
}

static const struct frame *find_function(const struct leak *leak, uint64_t *key)
{
    const struct frame *site = leak->line;

    *key = hash_number(hash_text(hash_text(0, site->function), site->file),
                       leak->finding->tally.count);
    return site->function && site->line ? site : NULL;
}

static const struct frame *find_early_return(const struct leak *leak, uint64_t *key)
{
    return leak->finding->released ? find_function(leak, key) : NULL;
}

static const char *explain_early_return(const struct frame *site)
{
    return intern_printf("%s loses them equally often, as an early return would", name_of(site));
}

static const struct frame *find_missing_clean_up(const struct leak *leak, uint64_t *key)
{
    return leak->finding->released ? NULL : find_function(leak, key);
}

static const char *explain_missing_clean_up(const struct frame *site)
{
    return intern_printf("%s made them, and their clean-up may never run", name_of(site));
}

/* A library hands buffers and events to its caller, but keeps the other types for itself. */
static const struct frame *find_library(const struct leak *leak, uint64_t *key)
{
    enum object_type type = object_type_named(leak->finding->object_type);
    const struct frame *entry = leak->view.stack->frames[leak->view.entry];

    *key = hash_text(0, entry->object);
    return entry->object && !leak->view.interpreter && entry->object != leak->line->object &&
                   !leak->finding->released &&
                   (type == TYPE_CONTEXT || type == TYPE_QUEUE || type == TYPE_PROGRAM ||
                    type == TYPE_KERNEL)
               ? entry
               : NULL;
}

static const char *explain_library(const struct frame *entry)
{
    return intern_printf("%s made them, and may have a teardown that is never called",
                         text_base_name(entry->object));
}

/* A retain's finding counts the objects retained, not how often the fault occurred. */
static uint64_t repeats_of(const struct leak *leak)
{
    return leak->line == leak->finding->site ? finding_repeats(leak->finding) : UINT64_MAX;
}

static bool outgrows(const struct leak *leak, const struct leak *other, uint64_t most_times)
{
    if (leak->in_holder && other->in_holder && leak->line->place == other->line->place)
        return false;
    return finding_repeats(leak->finding) / most_times > repeats_of(other) ||
           (leak->finding->growth.per_minute > 0 && other->finding->growth.per_minute <= 0);
}

/* Gives one cause to the leaks that are about as rare as the rarest, if at least `fewest` are. */
static void join(const GPtrArray *leaks, unsigned fewest, uint64_t most_times, const char *reason)
{
    const struct leak *rarest = leaks->pdata[0];
    g_autoptr(GPtrArray) joined = g_ptr_array_new();

    FOR_EACH(const struct leak, leak, leaks)
        rarest = repeats_of(leak) < repeats_of(rarest) ? leak : rarest;
    FOR_EACH(const struct leak, leak, leaks)
        if (!outgrows(leak, rarest, most_times))
            g_ptr_array_add(joined, leak->finding);
    FOR_EACH(struct finding, finding, joined)
        if (joined->len >= fewest)
            finding->cause = (struct cause){.key = rarest->finding, .reason = reason};
}

static void join_by_cause(const GPtrArray *leaks, unsigned fewest, cause_finder *find,
                          const char *(*explain)(const struct frame *shared))
{
    g_autoptr(GHashTable) by_key = keyed_lists_new();
    uint64_t key = 0;

    FOR_EACH(const struct leak, leak, leaks)
        if (!leak->finding->cause.key && find(leak, &key))
            keyed_append(by_key, hash_number(key, leak->processes), leak);
    g_autoptr(GList) lists = g_hash_table_get_values(by_key);
    for (const GList *at = lists; at; at = at->next) {
        const GPtrArray *list = at->data;
        const struct leak *example = list->pdata[0];
        FOR_EACH(const struct leak, leak, list)
            example = example->line == example->finding->site ? example : leak;
        join(list, fewest, find == find_constructor ? MOST_TIMES_IN_A_CONSTRUCTOR : MOST_TIMES,
             explain(find(example, &key)));
    }
}

/* Leaks from one line share a cause. If one of them already has a cause, the others take it. */
static void join_by_call(const GPtrArray *leaks)
{
    g_autoptr(GHashTable) joined = keyed_new(NULL);
    uint64_t key = 0;

    FOR_EACH(const struct leak, leak, leaks)
        if (leak->finding->cause.key && find_call(leak, &key))
            keyed_put(joined, hash_number(key, leak->processes), leak);
    FOR_EACH(const struct leak, leak, leaks) {
        const struct leak *other =
            find_call(leak, &key) ? keyed_get(joined, hash_number(key, leak->processes)) : NULL;
        if (other && !outgrows(leak, other, MOST_TIMES) && !outgrows(other, leak, MOST_TIMES))
            leak->finding->cause = other->finding->cause;
    }
    /* The second pass groups the leaks that were too frequent to join in the first. */
    join_by_cause(leaks, 2, find_call, explain_call);
    join_by_cause(leaks, 2, find_call, explain_call);
}

static bool is_never_released(const struct leak *leak, enum object_type type)
{
    return !leak->finding->released && leak->line == leak->finding->site &&
           object_type_named(leak->finding->object_type) == type;
}

/* If a context and its queue both leaked, objects set up with them missed the same teardown. */
static void join_by_teardown(const GPtrArray *leaks)
{
    const struct leak *context = NULL;
    const struct leak *queue = NULL;
    g_autoptr(GPtrArray) set_up = g_ptr_array_new();

    FOR_EACH(const struct leak, leak, leaks)
        if (!context && !leak->finding->cause.key && is_never_released(leak, TYPE_CONTEXT))
            context = leak;
    FOR_EACH(const struct leak, leak, leaks)
        if (context && !queue && leak->processes == context->processes &&
            is_never_released(leak, TYPE_QUEUE))
            queue = leak;
    if (!queue)
        return;
    unsigned callers = stack_shared_callers(context->record->stack, queue->record->stack);
    FOR_EACH(const struct leak, leak, leaks)
        if (leak->processes == context->processes && !leak->finding->released &&
            !leak->finding->cause.key &&
            (leak == queue || leak->record->count == context->record->count) &&
            stack_shared_callers(leak->record->stack, context->record->stack) >= callers)
            g_ptr_array_add(set_up, (void *)leak);
    join(set_up, 2, MOST_TIMES,
         "a context and its queue are among them, so the teardown may never run");
}

/* ---- Blocks and handles that follow from another finding, whose line is the one to fix */

static bool is_reported(const struct finding *finding)
{
    return finding->verdict == VERDICT_USER && finding->listed;
}

static bool is_lost_block(const struct judgement *judgement)
{
    return judgement->record->leak && is_reported(judgement->finding) &&
           !judgement->finding->object_type;
}

/* Returns the finding that is the likely cause of a lost block, or NULL. */
typedef struct finding *block_finder(const struct judgement *block, GHashTable *index);

/*
 * `blocks` maps a finding to its lost blocks. A finding becomes the consequence of another only if
 * `find` returns a cause for every one of its blocks.
 */
static void follow_causes(const struct triage *triage, GHashTable *blocks, block_finder *find,
                          GHashTable *index, const char *reason)
{
    FOR_EACH(struct finding, finding, triage->report->findings) {
        const GPtrArray *list = keyed_list(blocks, (uintptr_t)finding);
        struct finding *lead = NULL;
        for (guint i = 0; g_hash_table_size(index) && i < list->len && (lead || !i); i++)
            lead = find(list->pdata[i], index);
        if (!lead || lead == finding || finding->cause.key)
            continue;
        if (!lead->cause.key)
            lead->cause = (struct cause){.key = lead, .reason = reason};
        finding->cause = lead->cause;
        finding->cause.follows = true;
    }
}

static struct finding *find_helpers_call(const struct judgement *block, GHashTable *calls)
{
    const struct stack *stack = block->record->stack;
    const struct judgement *objects = NULL;

    for (unsigned i = 0; !objects && i < stack->depth; i++)
        objects = index_first(calls, block, stack->frames[i]->place);
    return objects ? objects->finding : NULL;
}

static uint64_t call_of_helper(const struct judgement *objects)
{
    const struct finding *finding = objects->finding;

    return is_reported(finding) && finding->identity.made_at ? finding->site->place : 0;
}

static uint64_t finding_of(const struct judgement *judgement)
{
    return (uintptr_t)judgement->finding;
}

/* Memcheck does not say which lost block points to an indirect loss, so the fit must be unique. */
static struct finding *find_root(const struct judgement *block, GHashTable *roots)
{
    const struct judgement *root =
        block->record->leak == LEAK_INDIRECT
            ? index_find(roots,
                         (struct search){block, 0, block->record->stack, has_room_for, finding_of})
            : NULL;

    return root && is_reported(root->finding) ? root->finding : NULL;
}

/*
 * If `block` is driver memory lost on the line that created some leaked objects, returns those
 * objects' finding; otherwise NULL. Such a block shows where the handles are kept.
 */
static const struct finding *handles_shown_by(const struct judgement *block)
{
    const struct finding *objects = block->finding->holder;

    if (!objects || !objects->object_type || !is_reported(objects) ||
        block->record->leak > LEAK_INDIRECT)
        return NULL;
    const struct frame *made_at =
        objects->identity.made_at ? objects->identity.made_at : objects->site;
    return frame_place(block->site) == frame_place(made_at) ? objects : NULL;
}

static void follow_blocks(const struct triage *triage)
{
    g_autoptr(GHashTable) calls = index_by(triage->leaks, call_of_helper);
    g_autoptr(GHashTable) roots = keyed_lists_new();
    g_autoptr(GHashTable) blocks = keyed_lists_new();

    FOR_EACH(const struct judgement, block, triage->judgements) {
        if (is_lost_block(block))
            keyed_append(blocks, finding_of(block), block);
        if (block->record->tally.indirect_bytes && block->view.role != ROLE_VENDOR)
            index_add(roots, 0, block->record->stack, block);
    }
    /* A caller that leaks a helper's objects also leaks whatever else the helper made for it. */
    follow_causes(triage, blocks, find_helpers_call, calls, "they all come from this one call");
    FOR_EACH(const struct judgement, block, triage->judgements)
        if (handles_shown_by(block))
            keyed_append(blocks, (uintptr_t)handles_shown_by(block), block);
    follow_causes(triage, blocks, find_root, roots, "all are probably parts of one lost structure");
}

static uint64_t hash_processes(const struct finding *finding)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    uint64_t hash = 0;

    FOR_EACH(const struct object_record, record, finding->evidence.objects)
        if (g_hash_table_add(seen, (void *)record->tracking))
            hash += hash_number(0, (uintptr_t)record->tracking);
    return hash;
}

void find_common_causes(const struct triage *triage)
{
    g_autoptr(GPtrArray) leaks = g_ptr_array_new_with_free_func(g_free);

    FOR_EACH(const struct judgement, first, triage->leaks) {
        struct finding *finding = first->finding;
        if (finding->verdict != VERDICT_USER || !finding->evidence.objects->len ||
            finding->evidence.objects->pdata[0] != first->objects)
            continue;
        struct leak leak = {first->policy->classifier,      finding,
                            first->blame.release,           first->objects,
                            finding_lead(finding),          first->view,
                            first->blame.constructs_holder, hash_processes(finding)};
        if (leak.line != finding->site)
            leak.view = classifier_view_call(leak.classifier,
                                             finding->references.unmatched_stacks->pdata[0]);
        if (leak.view.site && leak.view.entry >= 0)
            g_ptr_array_add(leaks, g_memdup2(&leak, sizeof leak));
    }
    /* Surest cause first. A leak takes the first cause that it shares with enough other leaks. */
    follow_blocks(triage);
    join_by_cause(leaks, 2, find_constructor, explain_constructor);
    join_by_cause(leaks, 2, find_library, explain_library);
    join_by_teardown(leaks);
    join_by_cause(leaks, 2, find_early_return, explain_early_return);
    join_by_cause(leaks, FEWEST_WITHOUT_EVIDENCE, find_missing_clean_up, explain_missing_clean_up);
    join_by_call(leaks);
}
