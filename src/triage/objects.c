/* SPDX-License-Identifier: MIT */
/* Judges the objects that the tracker saw, and joins those of one line or one retain. */
#include "triage/objects.h"

#include "triage/balance.h"
#include "triage/bindings.h"
#include "triage/constructors.h"
#include "triage/helpers.h"
#include "triage/trend.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"

/* If the tracker missed calls, its counts prove nothing. The gap keeps the run from passing. */
static bool missed_calls(const struct object_record *record)
{
    return record->tracking->coverage.gap == GAP_TRACKER_INTERRUPTED;
}

enum outcome outcome_of(const struct object_record *record)
{
    switch (record->state) {
    case OBJECT_ALIVE:
        return record->tracking->exited && !missed_calls(record) ? OUTCOME_UNRELEASED
                                                                 : OUTCOME_LIVE;
    case OBJECT_OVER_RELEASED:
        return OUTCOME_OVER_RELEASED;
    case OBJECT_USED_AFTER_RELEASE:
        return OUTCOME_USED_AFTER_RELEASE;
    default:
        return OUTCOME_PILED_UP;
    }
}

uint64_t key_of_line(const struct judgement *judgement)
{
    const struct object_record *record = judgement->objects;
    uint64_t key =
        hash_number(frame_exact_place(judgement->view.site), frame_exact_place(judgement->site));

    key = hash_text(hash_text(key, record->type), judgement->ignore_rule);
    return hash_number(hash_number(key, outcome_of(record)), record->uncertain);
}

/*
 * Returns the text of the rule or option that waives the objects, or NULL. A rule's file and object
 * patterns are tried only on the frames up to the blamed line.
 */
static const char *find_ignore_rule(const struct judgement *judgement)
{
    const struct object_record *record = judgement->objects;
    struct view view = judgement->view;

    if (record->tracking->run->checks.off & CHECK_BIT(CHECK_OBJECTS))
        return intern("--no-check=objects");
    if (record->released)
        return NULL;
    view.site_index = judgement->blame.index;
    const struct rule *rule =
        classifier_ignoring(judgement->policy->classifier, &view, object_type_named(record->type));
    return rule ? rule->line : NULL;
}

static void add(const struct triage *triage, const struct helpers *helpers,
                const struct object_record *record)
{
    struct judgement *judgement = judgement_add(
        triage, (struct judgement){.objects = record, .tracking = record->tracking}, record->stack);

    judgement->blame =
        record->state == OBJECT_ALIVE
            ? helpers_blame(helpers, judgement)
            : (struct blame){.index = view_of_call(judgement, record->stack).site_index};
    if (outcome_of(record) == OUTCOME_UNRELEASED)
        g_ptr_array_add(triage->leaks, judgement);
    else if (record->released)
        g_ptr_array_add(triage->misuses, judgement);
}

static void judge(const struct triage *triage, struct judgement *judgement)
{
    const struct object_record *record = judgement->objects;

    judgement->site = judgement->blame.index == judgement->view.site_index
                          ? judgement->view.site
                          : record->stack->frames[judgement->blame.index];
    judgement->ignore_rule = find_ignore_rule(judgement);
    judgement->verdict = judgement->ignore_rule ? VERDICT_SUPPRESSED
                         : record->uncertain    ? VERDICT_SUSPECT
                                                : VERDICT_USER;
    propose_edge(judgement,
                 (struct edge){EDGE_SAME_LINE,
                               hub_at(triage, key_of_line(judgement), judgement->verdict),
                               WORDING_OBJECTS});
}

static int by_record(gconstpointer left, gconstpointer right)
{
    const struct object_record *a = SORTED(left);
    const struct object_record *b = SORTED(right);

    ORDER_BY(COMPARE(outcome_of(a), outcome_of(b)));
    ORDER_BY(COMPARE(b->count, a->count));
    ORDER_BY(stack_compare(a->stack, b->stack));
    return g_strcmp0(a->type, b->type);
}

void judge_objects(const struct triage *triage)
{
    g_autoptr(GPtrArray) records = g_ptr_array_new();
    struct helpers *helpers = helpers_new();

    FOR_EACH(const struct run, run, triage->log->runs)
        FOR_EACH(const struct tracking, tracking, run->trackings)
            g_ptr_array_extend(records, tracking->objects, NULL, NULL);
    g_ptr_array_sort(records, by_record);
    FOR_EACH(const struct object_record, record, records)
        helpers_learn(helpers, policy_for(triage, record->tracking->run)->classifier, record);
    triage->report->objects_flat = true;
    FOR_EACH(const struct object_record, record, records) {
        bool rising = trend_of_objects(record->samples).per_minute > 0;
        triage->report->objects_flat &= !rising;
        if ((outcome_of(record) != OUTCOME_PILED_UP || rising) &&
            !(record->released && missed_calls(record)))
            add(triage, helpers, record);
    }
    helpers_free(helpers);
    blame_constructions(triage->leaks, records);
    FOR_EACH(struct judgement, judgement, triage->all)
        if (judgement->objects)
            judge(triage, judgement);
}

/* The place of the single retain that explains all these leaks, or 0. */
static uint64_t sole_retain_of(const GPtrArray *leaks)
{
    struct references references = references_new();

    FOR_EACH(const struct judgement, leak, leaks)
        balance_references(leak, &references);
    balance_conclude(&references);
    uint64_t place =
        references.unmatched->len == 1 ? frame_exact_place(references_sure_retain(&references)) : 0;
    references_clear(&references);
    return place;
}

/* A single unbalanced retain is one fault, even if several lines create the objects. */
void relate_retains(const struct triage *triage)
{
    g_autoptr(GHashTable) by_line = keyed_lists_new();

    FOR_EACH(const struct judgement, leak, triage->leaks)
        keyed_append(by_line, key_of_line(leak), leak);
    g_autoptr(GList) lines = g_hash_table_get_values(by_line);
    for (const GList *at = lines; at; at = at->next) {
        const struct judgement *first = ((const GPtrArray *)at->data)->pdata[0];
        uint64_t retain = sole_retain_of(at->data);
        uint64_t key = hash_text(hash_number(retain, first->verdict), first->objects->type);
        if (retain)
            propose(hub_at(triage, key_of_line(first), first->verdict), EDGE_SAME_RETAIN,
                    hub_at(triage, key, first->verdict));
    }
}
