/* SPDX-License-Identifier: MIT */
#include "triage/constructors.h"

#include "model/symbol.h"
#include "triage/balance.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"

static bool is_constructor(const struct stack *stack, int index)
{
    return symbol_is_constructor(stack->frames[index]->function);
}

int outer_constructor(struct classifier *classifier, const struct view *view, uint64_t *line)
{
    const struct ownership *owners = classifier_resolve(classifier, view->stack);
    int found = -1;

    /* A container or make_unique() may lie between a member's constructor and its owner's. */
    for (int i = view->site_index; i >= 0 && i < (int)view->stack->depth; i++) {
        if (owners[i].traits & TRAIT_WRAPPER)
            continue;
        if (is_constructor(view->stack, i)) {
            found = i;
        } else if (found >= 0) {
            *line = view->stack->frames[i]->place;
            return found;
        }
    }
    return -1;
}

int line_of_copy(struct classifier *classifier, const struct view *retain)
{
    const struct stack *stack = retain->stack;
    const struct ownership *owners = classifier_resolve(classifier, stack);
    bool is_copy = false;

    /* The copying function may contain the site, or may call the function that does. */
    for (int i = retain->entry; retain->site && i < (int)stack->depth; i++) {
        bool is_own = owners[i].role == ROLE_USER && !(owners[i].traits & TRAIT_WRAPPER);
        if (symbol_is_copier(stack->frames[i]->function))
            is_copy = true;
        else if (is_own && i >= retain->site_index + !is_copy)
            return is_copy ? i : -1;
    }
    return -1;
}

static bool is_made_by_class(const struct judgement *leak)
{
    for (int i = leak->view.entry; i >= 0 && i < leak->blame.index; i++)
        if (is_constructor(leak->view.stack, i))
            return true;
    return false;
}

/* Whether every leak's stack has the same constructor just inside its `callers` outer frames. */
static bool share_constructor(const GPtrArray *leaks, unsigned callers)
{
    const struct stack *first = ((const struct judgement *)leaks->pdata[0])->view.stack;
    unsigned at = first->depth - callers - 1;

    FOR_EACH(const struct judgement, leak, leaks) {
        const struct stack *stack = leak->view.stack;
        if (callers >= stack->depth ||
            stack->frames[stack->depth - callers - 1]->function != first->frames[at]->function)
            return false;
    }
    return is_constructor(first, (int)at);
}

/* Adds `more` to the count of objects for the leak's blamed line, and returns the new count. */
static size_t count_at_line(GHashTable *counts, const struct judgement *leak, size_t more)
{
    uint64_t line = leak->view.stack->frames[leak->blame.index]->place;
    size_t count = GPOINTER_TO_SIZE(keyed_get(counts, line)) + more;

    keyed_put(counts, line, GSIZE_TO_POINTER(count));
    return count;
}

/* The innermost constructor common to all the leaks is that of the smallest possible holder. */
static void blame_common_constructor(const GPtrArray *leaks, GHashTable *destroyed)
{
    const struct judgement *first = leaks->pdata[0];
    const struct stack *stack = first->view.stack;
    unsigned callers = stack->depth - 1;
    g_autoptr(GHashTable) counts = keyed_new(NULL);
    uint64_t fewest = UINT64_MAX;
    bool has_class = false;

    FOR_EACH(const struct judgement, leak, leaks) {
        callers = MIN(callers, stack_shared_callers(stack, leak->view.stack));
        count_at_line(counts, leak, leak->objects->count);
        has_class |= is_made_by_class(leak);
    }
    const struct ownership *owners = classifier_resolve(first->policy->classifier, stack);
    while (callers && !share_constructor(leaks, callers))
        callers--;
    /* If the class's destructor ran and never released these handles, they are not its members. */
    if (!has_class ||
        keyed_get(destroyed, hash_text(0, stack->frames[stack->depth - callers - 1]->plain_name)))
        return;
    while (callers && (owners[stack->depth - callers].traits & TRAIT_WRAPPER))
        callers--;
    FOR_EACH(const struct judgement, leak, leaks)
        fewest = MIN(fewest, count_at_line(counts, leak, 0));
    FOR_EACH(struct judgement, leak, leaks) {
        int index = (int)(leak->view.stack->depth - callers);
        if (callers && index > leak->blame.index &&
            count_at_line(counts, leak, 0) / MOST_TIMES_IN_A_CONSTRUCTOR <= fewest)
            leak->blame = (struct blame){.index = index, .constructs_holder = true};
    }
}

static void add_destroyed_classes(GHashTable *destroyed, const struct stack *release)
{
    for (unsigned i = 0; i < release->depth; i++) {
        const char *name = release->frames[i]->plain_name;
        if (name && *name == '~')
            keyed_put(destroyed, hash_text(0, name + 1), destroyed);
    }
}

void blame_constructions(const GPtrArray *leaks, const GPtrArray *records)
{
    g_autoptr(GHashTable) by_line = keyed_lists_new();
    g_autoptr(GHashTable) destroyed = keyed_new(NULL);
    uint64_t line = 0;

    FOR_EACH(const struct judgement, leak, leaks)
        if (outer_constructor(leak->policy->classifier, &leak->view, &line) >= 0 &&
            !leak->blame.released && balance_blames_creation(leak))
            keyed_append(by_line, hash_number(line, (uintptr_t)leak->tracking), leak);
    FOR_EACH(const struct object_record, record, records)
        FOR_EACH(const struct stack, release, record->last_releases)
            add_destroyed_classes(destroyed, release);
    g_autoptr(GList) lists = g_hash_table_get_values(by_line);
    for (const GList *at = lists; at; at = at->next)
        blame_common_constructor(at->data, destroyed);
}
