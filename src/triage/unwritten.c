/* SPDX-License-Identifier: MIT */
/*
 * Traces uninitialised values to bytes of a buffer that nothing had written. An "arrival" is the
 * diagnostic of a call that brought such bytes to the host.
 */
#include "triage/judgement.h"

#include "triage/bindings.h"
#include "util/array.h"

#include <string.h>

#define MOST_BUFFERS 3

static bool has_function(const struct stack *stack, const struct frame *frame)
{
    for (unsigned i = 0; frame->plain_name && i < stack->depth; i++)
        if (stack->frames[i]->plain_name == frame->plain_name)
            return true;
    return false;
}

/* How many functions in the use's stack are also in the arrival's stack. */
static unsigned nearness(const struct stack *use, const struct diagnostic *arrival)
{
    unsigned shared = 0;

    for (unsigned i = 0; i < use->depth; i++)
        shared += has_function(arrival->stack, use->frames[i]);
    return shared;
}

/* A known origin rules a buffer out, unless the driver or the tracker is that origin. */
bool may_be_from_device(const struct judgement *use)
{
    const struct detail *origin = record_detail(use->record, DETAIL_HEAP_ORIGIN);

    if (use->record->fault != FAULT_UNINIT || record_detail(use->record, DETAIL_STACK_ORIGIN))
        return false;
    return !origin || !origin->stack ||
           classifier_view(use->policy->classifier, origin->stack).role == ROLE_VENDOR;
}

static GPtrArray *nearest_arrivals(const struct judgement *use)
{
    g_autoptr(GPtrArray) diagnostics = diagnostics_near(use);
    GPtrArray *nearest = g_ptr_array_new();
    unsigned most = 0;

    FOR_EACH(const struct diagnostic, arrival, diagnostics) {
        if (arrival->diagnosis != DIAGNOSIS_UNWRITTEN)
            continue;
        unsigned shared = nearness(use->record->stack, arrival);
        if (shared > most)
            g_ptr_array_set_size(nearest, 0);
        if (shared >= most)
            g_ptr_array_add(nearest, (void *)arrival);
        most = MAX(most, shared);
    }
    return nearest;
}

/* A new shared block, or a map of a new buffer, is more often about to be filled than used. */
static bool is_transfer(const struct diagnostic *arrival)
{
    return arrival->stack != arrival->created && !strstr(arrival->api, "Map");
}

void name_unwritten_buffers(const struct judgement *use)
{
    g_autoptr(GPtrArray) arrivals = nearest_arrivals(use);
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);

    FOR_EACH(const struct diagnostic, arrival, arrivals) {
        /* Memcheck's stacks lack a script's lines. */
        if (!use->site && (!use->finding->site || is_transfer(arrival)))
            use->finding->site = view_of_call(use, arrival->stack).site;
        if (g_hash_table_size(named) == MOST_BUFFERS ||
            !g_hash_table_add(named, (void *)arrival->created))
            continue;
        show_related(use, RELATION_CREATION,
                     "the value may be from bytes that nothing wrote, in the buffer created",
                     arrival->created);
        if (arrival->stack != arrival->created)
            show_related(use, RELATION_COMMAND,
                         intern_printf("%s brought them to the host", arrival->api),
                         arrival->stack);
        use->finding->advice = "write that part of the buffer first, or else initialise the value";
    }
}

static bool has_arrival(const struct judgement *use, bool must_be_transfer)
{
    g_autoptr(GPtrArray) diagnostics = diagnostics_near(use);

    FOR_EACH(const struct diagnostic, arrival, diagnostics)
        if (arrival->diagnosis == DIAGNOSIS_UNWRITTEN &&
            (!must_be_transfer || is_transfer(arrival)))
            return true;
    return false;
}

/* A script's use of an uninitialised value looks like many errors of the interpreter's own. */
void relate_unwritten(const struct triage *triage)
{
    struct judgement *first = NULL;

    FOR_EACH(struct judgement, use, triage->judgements) {
        bool has_origin = record_detail(use->record, DETAIL_HEAP_ORIGIN);
        if (use->verdict != VERDICT_SYSTEM || use->view.role != ROLE_RUNTIME ||
            !may_be_from_device(use) || !has_arrival(use, !has_origin))
            continue;
        propose_edge(use,
                     (struct edge){.reason = has_origin ? EDGE_UNWRITTEN : EDGE_MAYBE_UNWRITTEN});
        if (first && in_one_process(use, first))
            propose(use, EDGE_SAME_VALUE, first);
        else
            first = use;
    }
}
