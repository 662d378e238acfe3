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

int outer_constructor(const struct view *view)
{
    int found = -1;

    for (int i = view->site_index; i >= 0 && i + 1 < (int)view->stack->depth; i++) {
        if (is_constructor(view->stack, i))
            found = i;
        else if (found >= 0)
            break;
    }
    return found;
}

int line_of_copy(struct classifier *classifier, const struct view *retain)
{
    const struct stack *stack = retain->stack;
    const struct ownership *owners = classifier_resolve(classifier, stack);
    bool is_copy = false;

    /* The copying function may be the site's own, or call it to retain. */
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

/* The innermost constructor that they all have is the least that can have been left alive. */
static void blame_common_constructor(const GPtrArray *leaks)
{
    const struct judgement *first = leaks->pdata[0];
    const struct stack *stack = first->view.stack;
    unsigned callers = stack->depth - 1;
    bool has_class = false;

    FOR_EACH(const struct judgement, leak, leaks) {
        callers = MIN(callers, stack_shared_callers(stack, leak->view.stack));
        has_class |= is_made_by_class(leak);
    }
    const struct ownership *owners = classifier_resolve(first->policy->classifier, stack);
    while (callers && !is_constructor(stack, (int)(stack->depth - callers) - 1))
        callers--;
    while (callers && (owners[stack->depth - callers].traits & TRAIT_WRAPPER))
        callers--;
    FOR_EACH(struct judgement, leak, leaks) {
        int index = (int)(leak->view.stack->depth - callers);
        if (has_class && callers && index > leak->blame.index)
            leak->blame = (struct blame){.index = index, .constructs_holder = true};
    }
}

void blame_constructions(const GPtrArray *leaks)
{
    g_autoptr(GHashTable) by_line = keyed_lists_new();

    FOR_EACH(const struct judgement, leak, leaks) {
        int outer = outer_constructor(&leak->view);
        if (outer >= 0 && !leak->blame.released && balance_blames_creation(leak))
            keyed_append(
                by_line,
                hash_number(leak->view.stack->frames[outer + 1]->place, (uintptr_t)leak->tracking),
                leak);
    }
    g_autoptr(GList) lists = g_hash_table_get_values(by_line);
    for (const GList *at = lists; at; at = at->next)
        blame_common_constructor(at->data);
}
