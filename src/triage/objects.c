/* SPDX-License-Identifier: MIT */
/* Findings from what the tracker saw. */
#include "triage/judgement.h"

#include "model/object_type.h"
#include "triage/balance.h"
#include "triage/helpers.h"
#include "triage/trend.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"
#include "util/text.h"

#include <string.h>

#define MOST_RETAIN_STACKS 3

/* What became of objects, once the end of their process is taken into account. */
enum outcome {
    OUTCOME_UNRELEASED,
    OUTCOME_LIVE, /* their process was killed, or still runs */
    OUTCOME_PILED_UP,
    OUTCOME_OVER_RELEASED,
    OUTCOME_USED_AFTER_RELEASE,
    OUTCOME_COUNT,
};

/* The counts then prove nothing, and the gap keeps the run from passing. */
static bool missed_calls(const struct object_record *record)
{
    return record->tracking->coverage.gap == GAP_TRACKER_INTERRUPTED;
}

static enum outcome outcome_of(const struct object_record *record)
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

static const struct object_words *type_of(const char *name)
{
    return object_type_words(object_type_named(name));
}

static bool is_mapping(const struct finding *finding)
{
    return object_type_named(finding->object_type) == TYPE_MAPPING;
}

static void summarise(struct finding *finding, enum outcome outcome)
{
    static const char *const predicates[OUTCOME_COUNT] = {
        [OUTCOME_UNRELEASED] = "never released",
        [OUTCOME_LIVE] = "alive",
        [OUTCOME_PILED_UP] = "piled up",
        [OUTCOME_OVER_RELEASED] = "released once too often",
        [OUTCOME_USED_AFTER_RELEASE] = "used after the last release",
    };
    const struct tally *tally = &finding->tally;
    bool unmapped = outcome == OUTCOME_UNRELEASED && is_mapping(finding);
    g_autoptr(GString) text = g_string_new(NULL);

    uint64_t total = tally->count + (outcome == OUTCOME_UNRELEASED ? finding->released : 0);
    if (total > tally->count)
        g_string_printf(text, "%s of ", text_count(tally->count).text);
    g_string_append_printf(text, "%s %s%s %s", text_count(total).text,
                           type_of(finding->object_type)->noun, text_plural(total),
                           unmapped ? "never unmapped" : predicates[outcome]);
    if (tally->bytes)
        g_string_append_printf(text, " (%s)", text_size(tally->bytes).text);
    finding->summary = intern(text->str);
}

static void describe_outcome(struct finding *finding, const struct object_record *record)
{
    finding->identity.fault_class = CLASS_LEAK;
    finding->identity.callee = CALLEE_OPENCL;
    if (outcome_of(record) == OUTCOME_UNRELEASED) {
        finding->kind = is_mapping(finding) ? KIND_UNMAPPED_REGION : KIND_UNRELEASED_OBJECT;
        finding->reason = "The program still held a reference when it exited.";
        finding->advice = intern_printf("call %s once for each", type_of(record->type)->release);
    } else if (outcome_of(record) == OUTCOME_LIVE) {
        finding->kind = KIND_LIVE_OBJECT;
        finding->reason = "The program had not reached its end, so these are not leaks.";
    } else if (outcome_of(record) == OUTCOME_PILED_UP) {
        finding->kind = KIND_OBJECT_GROWTH;
        finding->reason = "More and more of these were alive for as long as the program ran.";
        finding->advice = "release each as soon as it is no longer needed";
    } else {
        bool over = outcome_of(record) == OUTCOME_OVER_RELEASED;
        finding->kind = over ? KIND_OVER_RELEASE : KIND_USE_AFTER_RELEASE;
        finding->identity.fault_class = CLASS_ACCESS;
        finding->identity.callee = NULL;
        finding->reason = "The program had already given up its last reference.";
        finding->advice = over ? "remove one release, or retain the handle where it is copied"
                               : "release the object only after its last use";
    }
    finding->kind_name = kind_name(finding->kind);
    if (record->uncertain) {
        finding->verdict = VERDICT_SUSPECT;
        finding->reason = "The handle was released, unless an untracked extension has reused it.";
    }
}

/* An interpreter frees what is left at its exit, when no line of the script is running. */
static void prefer_scripts_line(struct classifier *classifier, struct finding *finding,
                                const struct object_record *record)
{
    const struct frame *created = classifier_view_call(classifier, record->created).site;
    const struct ownership *owners = classifier_resolve(classifier, record->stack);
    unsigned at = 0;

    while (at < record->stack->depth && owners[at].role != ROLE_USER &&
           owners[at].role != ROLE_RUNTIME)
        at++;
    if (at == record->stack->depth || owners[at].role == ROLE_USER || !finding->site ||
        finding->site->line || !created || !created->line)
        return;
    finding->site = created;
    finding->reason = intern_printf(
        "%s The interpreter gave no line for this call, so this is where the object was created.",
        finding->reason);
}

static void describe_blame(struct classifier *classifier, struct finding *finding,
                           const struct view *view, const struct blame *blame)
{
    const char *release = type_of(finding->object_type)->release;

    finding->released = blame->released;
    if (blame->index != view->site_index) {
        finding->identity.made_at = view->site;
        finding->site = view->stack->frames[blame->index];
    }
    if (finding->kind == KIND_LIVE_OBJECT)
        return;
    if (blame->release) {
        finding_add_context(finding, RELATION_RELEASE, "others from this line were released",
                            classifier_own(classifier, blame->release));
        finding->advice = intern_printf("find the path that skips %s, such as an early return%s",
                                        release, blame->helper ? " here or in the helper" : "");
    } else if (blame->helper) {
        finding->advice = "release what this call makes, as the helper's other callers do; if it "
                          "failed, the helper has to";
        finding->reason =
            "Other objects from the same helper are released outside it, so its callers own them.";
    }
}

static struct finding *begin_finding(struct classifier *classifier,
                                     const struct object_record *record, const struct view *view,
                                     const struct blame *blame, const char *excuse)
{
    struct finding *finding = finding_new();

    finding->verdict = VERDICT_USER;
    finding->api = record->api;
    finding->object_type = record->type;
    finding->site = view->site;
    finding->identity.plain_site = view->interpreter;
    finding_set_stack(finding, classifier_own(classifier, record->stack));
    describe_outcome(finding, record);
    if (record->state == OBJECT_ALIVE)
        describe_blame(classifier, finding, view, blame);
    if (record->released) {
        finding_add_context(finding, RELATION_RELEASE, "last released",
                            classifier_own(classifier, record->released));
        finding_add_context(finding, RELATION_CREATION, "created",
                            classifier_own(classifier, record->created));
        prefer_scripts_line(classifier, finding, record);
    }
    if (excuse) {
        finding->verdict = VERDICT_SUPPRESSED;
        finding->identity.fault_class = "ignored";
        finding->excuse.ignore_rule = excuse;
        finding->reason = "An ignore rule covers these objects.";
        finding->advice = NULL;
    }
    return finding;
}

static void add_record(struct classifier *classifier, struct object_group *group,
                       const struct object_record *record)
{
    struct finding *finding = group->finding;
    struct trend trend = trend_of_objects(record->samples);

    g_ptr_array_add(group->records, (void *)record);
    g_hash_table_add(group->origins, (void *)record->tracking);
    g_hash_table_add(group->origins, (void *)record->tracking->run);
    g_ptr_array_add(finding->evidence.objects, (void *)record);
    finding->tally.count += outcome_of(record) == OUTCOME_PILED_UP ? trend.peak : record->count;
    finding->tally.bytes += outcome_of(record) == OUTCOME_PILED_UP ? 0 : record->bytes;
    if (trend.per_minute > finding->growth.per_minute) {
        g_array_set_size(finding->growth.samples, 0);
        g_array_append_vals(finding->growth.samples, record->samples->data, record->samples->len);
    }
    finding->growth.per_minute += trend.per_minute;
    if (record->state == OBJECT_ALIVE)
        balance_references(classifier, record, &finding->references);
}

static void keep_distinct_lines(GPtrArray *frames)
{
    g_autoptr(GHashTable) seen = keyed_new(NULL);
    guint kept = 0;

    g_ptr_array_sort(frames, frame_order);
    for (guint i = 0; i < frames->len; i++)
        if (keyed_put(seen, frame_exact_place(frames->pdata[i]), NULL))
            frames->pdata[kept++] = frames->pdata[i];
    g_ptr_array_set_size(frames, (gint)kept);
}

static void conclude(const struct object_group *group)
{
    const struct object_record *first = group->records->pdata[0];
    struct finding *finding = group->finding;
    struct references *references = &finding->references;
    const char *release = type_of(first->type)->release;

    summarise(finding, outcome_of(first));
    finding->growth.ended = outcome_of(first) == OUTCOME_PILED_UP;
    FOR_EACH(const struct object_record, record, group->records)
        finding->growth.ended &= record->tracking->exited;
    if (finding->growth.ended)
        finding->summary = intern_printf("%s, and were released in the end", finding->summary);
    /* A process that was stopped may have been about to release any of them. */
    if (outcome_of(first) != OUTCOME_UNRELEASED)
        g_ptr_array_set_size(references->unmatched, 0);
    keep_distinct_lines(references->retains);
    keep_distinct_lines(references->unmatched);
    if (outcome_of(first) != OUTCOME_UNRELEASED || !finding->advice)
        return;
    if (references->unmatched->len && !references->creation_unmatched)
        finding->advice = intern_printf("call %s for the retain too, or remove it", release);
    else if (references->unmatched->len || references->uncounted)
        finding->advice =
            intern_printf("call %s once for the creation and once for each retain", release);
}

/* One retain of objects that several lines create is one fault. Returns whether it joined them. */
static bool join_by_retain(GHashTable *by_retain, struct object_group *group)
{
    const struct finding *finding = group->finding;

    if (finding_lead(finding) == finding->site || finding->references.unmatched->len != 1)
        return false;
    uint64_t lines = hash_number(frame_exact_place(finding_lead(finding)),
                                 frame_place(group->wrapper ? group->wrapper->site : NULL));
    char *key = g_strdup_printf("%d %s %" G_GINT64_MODIFIER "x", finding->verdict,
                                finding->object_type, lines);
    struct object_group *first = g_hash_table_lookup(by_retain, key);
    g_hash_table_insert(by_retain, key, first ? first : group);
    if (!first)
        return false;
    first->finding->released += finding->released;
    FOR_EACH(const struct object_record, record, group->records)
        add_record(group->policy->classifier, first, record);
    return true;
}

static void show_retains(const struct object_group *group)
{
    struct finding *finding = group->finding;
    g_autoptr(GPtrArray) shown = g_ptr_array_new();

    FOR_EACH(const struct stack, stack, finding->references.unmatched_stacks)
        if (shown->len < MOST_RETAIN_STACKS)
            array_add_once(shown, stack);
    FOR_EACH(const struct stack, stack, shown)
        finding_add_context(finding, RELATION_RETAIN, "retained",
                            classifier_own(group->policy->classifier, stack));
}

static void object_group_free(void *data)
{
    struct object_group *group = data;
    g_ptr_array_unref(group->records);
    g_hash_table_unref(group->origins);
    g_hash_table_unref(group->self_contained);
    g_free(group);
}

/*
 * Why the objects may stay, or NULL. Files and objects count up
 * to the line that the user is shown.
 */
static const char *find_excuse(struct classifier *classifier, struct view view,
                               const struct blame *blame, const struct object_record *record)
{
    if (record->tracking->run->checks.off & CHECK_BIT(CHECK_OBJECTS))
        return intern("--no-check=objects");
    if (record->released)
        return NULL;
    view.site_index = blame->index;
    const struct rule *rule =
        classifier_ignoring(classifier, &view, object_type_named(record->type));
    return rule ? rule->line : NULL;
}

static void add_to_group(struct triage *triage, GHashTable *groups, const struct helpers *helpers,
                         const struct object_record *record)
{
    const struct policy *policy = policy_for(triage, record->tracking->run);
    struct view view = classifier_view_call(policy->classifier, record->stack);
    struct blame blame = record->state == OBJECT_ALIVE
                             ? helpers_blame(helpers, policy->classifier, record)
                             : (struct blame){.index = view.site_index};
    const char *excuse = find_excuse(policy->classifier, view, &blame, record);
    uint64_t caller =
        blame.index == view.site_index ? 0 : frame_exact_place(record->stack->frames[blame.index]);
    struct judgement *wrapper =
        outcome_of(record) == OUTCOME_UNRELEASED && !excuse ? wrapper_around(triage, record) : NULL;
    uint64_t lines = hash_number(hash_number(frame_exact_place(view.site), caller),
                                 frame_place(wrapper ? wrapper->site : NULL));
    g_autofree char *key =
        g_strdup_printf("%d %d %s %" G_GINT64_MODIFIER "x %s", outcome_of(record),
                        record->uncertain, record->type, lines, excuse ? excuse : "");
    struct object_group *group = g_hash_table_lookup(groups, key);

    if (!group) {
        group = g_new(struct object_group, 1);
        *group =
            (struct object_group){begin_finding(policy->classifier, record, &view, &blame, excuse),
                                  policy,
                                  g_hash_table_new(NULL, NULL),
                                  g_hash_table_new(NULL, NULL),
                                  g_ptr_array_new(),
                                  wrapper};
        g_hash_table_insert(groups, g_steal_pointer(&key), group);
        g_ptr_array_add(outcome_of(record) == OUTCOME_UNRELEASED ? triage->leaks
                        : record->released                       ? triage->misuses
                                                                 : triage->others,
                        group);
    }
    add_record(policy->classifier, group, record);
    if (blame.self_contained)
        g_hash_table_add(group->self_contained, (void *)record);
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

static void publish(const GPtrArray *groups, struct report *report)
{
    FOR_EACH(const struct object_group, group, groups) {
        conclude(group);
        g_ptr_array_add(group->finding->kind == KIND_LIVE_OBJECT ? report->live : report->findings,
                        group->finding);
    }
}

static void conclude_leaks(struct triage *triage)
{
    g_autoptr(GHashTable) by_retain = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) all = g_steal_pointer(&triage->leaks);

    triage->leaks = g_ptr_array_new_with_free_func(object_group_free);
    g_ptr_array_set_free_func(all, NULL);
    FOR_EACH(struct object_group, group, all) {
        conclude(group);
        if (join_by_retain(by_retain, group)) {
            finding_free(group->finding);
            object_group_free(group);
        } else {
            g_ptr_array_add(triage->leaks, group);
        }
    }
    FOR_EACH(const struct object_group, group, triage->leaks) {
        conclude(group);
        show_retains(group);
        g_ptr_array_add(triage->report->findings, group->finding);
    }
}

void objects_make_findings(struct triage *triage)
{
    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) records = g_ptr_array_new();
    struct report *report = triage->report;

    triage->leaks = g_ptr_array_new_with_free_func(object_group_free);
    triage->misuses = g_ptr_array_new_with_free_func(object_group_free);
    triage->others = g_ptr_array_new_with_free_func(object_group_free);
    FOR_EACH(const struct run, run, triage->log->runs)
        FOR_EACH(const struct tracking, tracking, run->trackings)
            g_ptr_array_extend(records, tracking->objects, NULL, NULL);
    g_ptr_array_sort(records, by_record);

    struct helpers *helpers = helpers_new();
    FOR_EACH(const struct object_record, record, records)
        helpers_learn(helpers, policy_for(triage, record->tracking->run)->classifier, record);
    report->objects_flat = true;
    FOR_EACH(const struct object_record, record, records) {
        bool rising = trend_of_objects(record->samples).per_minute > 0;
        report->objects_flat &= !rising;
        if ((outcome_of(record) != OUTCOME_PILED_UP || rising) &&
            !(record->released && missed_calls(record)))
            add_to_group(triage, groups, helpers, record);
    }
    helpers_free(helpers);
    conclude_leaks(triage);
    publish(triage->misuses, report);
    publish(triage->others, report);
    g_ptr_array_sort(report->live, finding_order);
}
