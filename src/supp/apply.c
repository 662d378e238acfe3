/* SPDX-License-Identifier: MIT */
#include "supp/apply.h"

#include "supp/match.h"
#include "util/array.h"

#include <string.h>

static const struct frame *with_valgrinds_object(const struct frame *frame)
{
    if (frame->object || !frame->file || !g_str_has_prefix(frame->file, "vg_replace_"))
        return frame;
    struct frame fields = *frame;
    fields.object = "/vgpreload_memcheck-.so";
    const struct frame *named = frame_intern(&fields);
    if (frame->symbol)
        frame_learn_symbol(named, frame->symbol);
    return named;
}

const struct stack *supp_plain_stack(struct classifier *classifier, const struct stack *stack)
{
    const struct ownership *owners = classifier_resolve(classifier, stack);
    g_autoptr(GPtrArray) frames = g_ptr_array_sized_new(stack->depth);
    guint detour = 0; /* the loader's frames so far, if they only lead from tracker to driver */

    for (unsigned i = 0; i < stack->depth; i++) {
        const struct ownership *own = &owners[i];
        if (own->role == ROLE_TRACKER) {
            g_ptr_array_set_size(frames, (gint)(frames->len - detour));
            detour = 0;
            continue;
        }
        bool passing =
            own->loader && !(own->traits & TRAIT_API) &&
            (detour || (i > 0 && owners[i - 1].role == ROLE_VENDOR && !owners[i - 1].loader));
        detour = passing ? detour + 1 : 0;
        g_ptr_array_add(frames, (void *)with_valgrinds_object(stack->frames[i]));
    }
    return stack_intern((void *)frames->pdata, frames->len);
}

unsigned supp_log_callers(const struct log *log)
{
    unsigned callers = 0;

    FOR_EACH(const struct process, process, log->processes)
        callers = MAX(callers, process->memcheck.callers);
    if (callers)
        return callers;
    callers = DEFAULT_CALLERS;
    FOR_EACH(const struct record, record, log->records)
        while (stack_depth_within(record->stack->frames, record->stack->depth, callers) <
               record->stack->depth)
            callers++;
    return callers;
}

static const struct supp_rule *first_match(const struct supp_set *set, const struct record *record,
                                           const struct stack *stack, unsigned callers,
                                           enum doubt doubt)
{
    FOR_EACH(const struct supp_rule, rule, set->rules)
        if (supp_matches(rule, record, stack, callers, doubt))
            return rule;
    return NULL;
}

uint64_t supp_apply(const struct supp_set *set, struct log *log, uint64_t settings_key,
                    struct classifier *classifier)
{
    uint64_t doubtful = 0;

    if (!set->rules->len)
        return 0;
    unsigned callers = supp_log_callers(log);
    FOR_EACH(struct record, record, log->records) {
        if (record->suppressed_by || run_settings_key(record_process(record)->run) != settings_key)
            continue;
        const struct stack *stack = supp_plain_stack(classifier, record->stack);
        const struct supp_rule *rule = first_match(set, record, stack, callers, DOUBT_IS_MATCH);
        if (rule && !supp_matches(rule, record, stack, callers, DOUBT_IS_MISS)) {
            rule = first_match(set, record, stack, callers, DOUBT_IS_MISS);
            doubtful += rule ? 0 : record->tally.records;
        }
        record->suppressed_by = rule ? intern(rule->name) : NULL;
    }
    return doubtful;
}

void supp_find_used(const struct supp_set *set, const struct log *log,
                    struct classifier *classifier, GHashTable *used)
{
    unsigned callers = supp_log_callers(log);
    unsigned shown = LEAK_DEFINITE | LEAK_POSSIBLE;

    FOR_EACH(const struct record, record, log->records) {
        const struct stack *stack = supp_plain_stack(classifier, record->stack);
        shown |= record->leak;
        FOR_EACH(struct supp_rule, rule, set->rules)
            if (supp_matches(rule, record, stack, callers, DOUBT_IS_MATCH))
                g_hash_table_add(used, rule);
    }
    FOR_EACH(struct supp_rule, rule, set->rules)
        if (!rule->kind || (rule->leak_kinds && !(rule->leak_kinds & shown)))
            g_hash_table_add(used, rule);
}
