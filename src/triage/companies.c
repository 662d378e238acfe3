/* SPDX-License-Identifier: MIT */
/*
 * Finds the unreleased objects that probably leak for one cause,
 * so that they are shown together.
 */
#include "triage/judgement.h"

#include "model/symbol.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"
#include "util/text.h"

/* Without other evidence, two leaks in a function are as likely two oversights as one. */
#define FEWEST_WITHOUT_EVIDENCE 3

struct leak {
    struct finding *finding;
    const struct object_record *record; /* its first */
    const struct frame *line;           /* that the report leads with */
    struct view view;   /* of the record's creation or, if it leads with that, of the retain */
    uint64_t processes; /* a hash of those that have it */
};

/* Returns the frame that shows a cause, or NULL. Leaks that have it share it if *key is equal. */
typedef const struct frame *cause_finder(const struct leak *leak, uint64_t *key);

static const char *name_of(const struct frame *frame)
{
    return frame->plain_name ? frame->plain_name : "one function";
}

static const struct frame *find_constructor(const struct leak *leak, uint64_t *key)
{
    const struct stack *stack = leak->view.stack;
    const struct frame *outermost = NULL;

    for (int i = leak->view.site_index; i + 1 < (int)stack->depth; i++) {
        if (symbol_is_constructor(stack->frames[i]->function)) {
            outermost = stack->frames[i];
            *key = stack->frames[i + 1]->place;
        } else if (outermost) {
            break;
        }
    }
    return leak->finding->released ? NULL : outermost;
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

/* Buffers and events are what a library hands to its caller. The rest it keeps for itself. */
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

static void join(const GPtrArray *leaks, const char *reason)
{
    const struct leak *first = leaks->pdata[0];

    FOR_EACH(const struct leak, leak, leaks)
        leak->finding->company = (struct company){.cause = first->finding, .reason = reason};
}

static void join_by_cause(const GPtrArray *leaks, unsigned fewest, cause_finder *find,
                          const char *(*explain)(const struct frame *shared))
{
    g_autoptr(GHashTable) by_key = keyed_lists_new();
    uint64_t key = 0;

    FOR_EACH(const struct leak, leak, leaks)
        if (!leak->finding->company.cause && find(leak, &key))
            keyed_append(by_key, hash_number(key, leak->processes), leak);
    g_autoptr(GList) lists = g_hash_table_get_values(by_key);
    for (const GList *at = lists; at; at = at->next) {
        const GPtrArray *list = at->data;
        if (list->len >= fewest)
            join(list, explain(find(list->pdata[0], &key)));
    }
}

/* What one line made goes together, and with the company of any of it. */
static void join_by_call(const GPtrArray *leaks)
{
    g_autoptr(GHashTable) companies = keyed_new(NULL);
    uint64_t key = 0;

    FOR_EACH(const struct leak, leak, leaks)
        if (leak->finding->company.cause && find_call(leak, &key))
            keyed_put(companies, hash_number(key, leak->processes), &leak->finding->company);
    FOR_EACH(const struct leak, leak, leaks) {
        const struct company *company =
            find_call(leak, &key) ? keyed_get(companies, hash_number(key, leak->processes)) : NULL;
        if (company)
            leak->finding->company = *company;
    }
    join_by_cause(leaks, 2, find_call, explain_call);
}

static bool is_never_released(const struct leak *leak, enum object_type type)
{
    return !leak->finding->released && leak->line == leak->finding->site &&
           object_type_named(leak->finding->object_type) == type;
}

/*
 * With a context and its queue both left, whatever was set up
 * beside them missed the same teardown.
 */
static void join_by_teardown(const GPtrArray *leaks)
{
    const struct leak *context = NULL;
    const struct leak *queue = NULL;
    g_autoptr(GPtrArray) set_up = g_ptr_array_new();

    FOR_EACH(const struct leak, leak, leaks)
        if (!context && !leak->finding->company.cause && is_never_released(leak, TYPE_CONTEXT))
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
            !leak->finding->company.cause &&
            (leak == queue || leak->record->count == context->record->count) &&
            stack_shared_callers(leak->record->stack, context->record->stack) >= callers)
            g_ptr_array_add(set_up, (void *)leak);
    join(set_up, "a context and its queue are among them, so the teardown may never run");
}

static uint64_t hash_processes(const struct object_group *group)
{
    g_autoptr(GList) origins = g_hash_table_get_keys(group->origins);
    uint64_t hash = 0;

    for (const GList *at = origins; at; at = at->next)
        hash += hash_number(0, (uintptr_t)at->data);
    return hash;
}

void find_companies(const struct triage *triage)
{
    g_autoptr(GPtrArray) leaks = g_ptr_array_new_with_free_func(g_free);

    FOR_EACH(const struct object_group, group, triage->leaks) {
        struct leak leak = {group->finding, group->records->pdata[0],
                            .processes = hash_processes(group)};
        leak.line = finding_lead(leak.finding);
        leak.view = classifier_view_call(group->policy->classifier,
                                         leak.line == leak.finding->site
                                             ? leak.record->stack
                                             : leak.finding->references.unmatched_stacks->pdata[0]);
        /* The groups that have joined a lost C++ object's finding are in it already. */
        if (leak.finding->verdict == VERDICT_USER && leak.view.site && leak.view.entry >= 0 &&
            leak.finding->evidence.objects->pdata[0] == leak.record)
            g_ptr_array_add(leaks, g_memdup2(&leak, sizeof leak));
    }
    /* The surest first. A leak takes the first cause that it shares with enough others. */
    join_by_cause(leaks, 2, find_constructor, explain_constructor);
    join_by_cause(leaks, 2, find_library, explain_library);
    join_by_teardown(leaks);
    join_by_cause(leaks, 2, find_early_return, explain_early_return);
    join_by_cause(leaks, FEWEST_WITHOUT_EVIDENCE, find_missing_clean_up, explain_missing_clean_up);
    join_by_call(leaks);
}
