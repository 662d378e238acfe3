/* SPDX-License-Identifier: MIT */
#include "supp/apply.h"

#include "supp/record_index.h"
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

/* Counts the targets' records that a rule might match, if the log had their symbols and objects. */
static uint64_t count_doubtful(const struct supp_set *set, const GArray *targets)
{
    g_autofree const struct supp_rule **rules =
        supp_first_matches(set->rules, targets, DOUBT_IS_MATCH);
    uint64_t doubtful = 0;

    for (guint i = 0; i < targets->len; i++)
        if (rules[i])
            doubtful += g_array_index(targets, struct supp_target, i).record->tally.records;
    return doubtful;
}

static bool leaves_doubt(const struct stack *stack)
{
    for (unsigned i = 0; i < stack->depth; i++)
        if (!supp_symbol_of(stack->frames[i]) || !supp_object_of(stack->frames[i]))
            return true;
    return false;
}

uint64_t supp_apply(const struct supp_set *set, struct log *log, uint64_t settings_key,
                    struct classifier *classifier)
{
    if (!set->rules->len)
        return 0;
    unsigned callers = supp_log_callers(log);
    g_autoptr(GArray) targets = supp_targets_new();
    g_autoptr(GArray) unsure = supp_targets_new();

    FOR_EACH(const struct record, record, log->records)
        if (!record->suppressed_by && run_settings_key(record_process(record)->run) == settings_key)
            supp_targets_add(targets, record, supp_plain_stack(classifier, record->stack), callers);
    g_autofree const struct supp_rule **rules =
        supp_first_matches(set->rules, targets, DOUBT_IS_MISS);
    for (guint i = 0; i < targets->len; i++) {
        struct supp_target target = g_array_index(targets, struct supp_target, i);
        if (rules[i])
            ((struct record *)target.record)->suppressed_by = intern(rules[i]->name);
        else if (leaves_doubt(target.stack))
            g_array_append_val(unsure, target);
    }
    return count_doubtful(set, unsure);
}

void supp_find_used(const struct supp_set *set, const struct log *log,
                    struct classifier *classifier, GHashTable *used)
{
    unsigned callers = supp_log_callers(log);
    unsigned shown = 0;
    g_autoptr(GHashTable) applied = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) targets = supp_targets_new();

    FOR_EACH(const struct record, record, log->records) {
        supp_targets_add(targets, record, supp_plain_stack(classifier, record->stack), callers);
        shown |= record->leak;
    }
    FOR_EACH(const struct process, process, log->processes)
        if (process->memcheck.file && process->host_memory.gap != GAP_NO_LEAK_CHECK)
            shown |= LEAK_DEFINITE | LEAK_POSSIBLE;
    FOR_EACH(const char, name, log->used_suppressions)
        g_hash_table_add(applied, (void *)name);
    struct record_index *index = record_index_new(targets);
    FOR_EACH(struct supp_rule, rule, set->rules)
        if (!rule->kind ||
            (strcmp(rule->kind, "Leak") == 0 && rule->leak_kinds && !(rule->leak_kinds & shown)) ||
            g_hash_table_contains(applied, rule->name) ||
            record_index_any(index, rule, DOUBT_IS_MATCH))
            g_hash_table_add(used, rule);
    record_index_free(index);
}
