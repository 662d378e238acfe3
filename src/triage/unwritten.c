/* SPDX-License-Identifier: MIT */
/* Names the buffer that an uninitialised value may have come from, where nothing had written it. */
#include "triage/judgement.h"

#include "util/array.h"

#define MOST_BUFFERS 3

static bool has_function(const struct stack *stack, const struct frame *frame)
{
    for (unsigned i = 0; frame->plain_name && i < stack->depth; i++)
        if (stack->frames[i]->plain_name == frame->plain_name)
            return true;
    return false;
}

/* How many functions of the use were also at work when the bytes came to the host. */
static unsigned nearness(const struct stack *use, const struct diagnostic *arrival)
{
    unsigned shared = 0;

    for (unsigned i = 0; i < use->depth; i++)
        shared += has_function(arrival->stack, use->frames[i]);
    return shared;
}

/* An origin is either the program's own memory, or else a driver's or the tracker's doing. */
bool may_be_from_device(const struct judgement *use)
{
    const struct detail *origin = record_detail(use->record, DETAIL_HEAP_ORIGIN);

    if (use->record->fault != FAULT_UNINIT || use->verdict > VERDICT_SUSPECT ||
        record_detail(use->record, DETAIL_STACK_ORIGIN))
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

void name_unwritten_buffers(const struct judgement *use)
{
    g_autoptr(GPtrArray) arrivals = nearest_arrivals(use);
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);

    FOR_EACH(const struct diagnostic, arrival, arrivals) {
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
