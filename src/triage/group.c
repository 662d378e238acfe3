/* SPDX-License-Identifier: MIT */
/* Gathers judged records into findings: those that one fix would remove. */
#include "triage/judgement.h"

#include "model/symbol.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"
#include "util/text.h"

#include <string.h>

struct grouping {
    const struct triage *triage;
    GHashTable *by_key;   /* text -> struct finding */
    GHashTable *examples; /* struct finding -> the struct judgement that it shows */
    GHashTable *first_at; /* a place in a process -> the first struct frame there */
};

static const char *class_of_fault(const struct record *record)
{
    switch (record->fault) {
    case FAULT_LEAK:
        return CLASS_LEAK;
    case FAULT_ACCESS:
        return CLASS_ACCESS;
    case FAULT_UNINIT:
        return CLASS_UNINIT;
    case FAULT_FREE:
        return CLASS_FREE;
    case FAULT_CRASH:
        return CLASS_CRASH;
    default:
        return record->kind_name;
    }
}

static bool is_only_counted(const struct judgement *judgement)
{
    return judgement->verdict == VERDICT_USER && judgement->record->leak &&
           !(judgement->record->leak & judgement->policy->leak_kinds);
}

/* What is not the user's gets classes of its own, so it cannot shift or take the user's ids. */
static const char *class_of(const struct judgement *judgement)
{
    const char *fault = class_of_fault(judgement->record);

    if (judgement->verdict > VERDICT_SUSPECT)
        return intern_printf("%s %s", verdict_name(judgement->verdict), fault);
    return is_only_counted(judgement) ? CLASS_KEPT : fault;
}

/* What tells a finding from others on its line or, where there is no line, anywhere. */
static const char *callee_of(const struct judgement *judgement)
{
    const struct view *view = &judgement->view;

    if (judgement->verdict > VERDICT_SUSPECT)
        return view->vendor;
    if (!judgement->record->leak)
        return NULL;
    if (view->role == ROLE_VENDOR && !view->family)
        return CALLEE_OPENCL;
    g_autofree char *name = symbol_plain_name(view->callee);
    return intern(name);
}

static struct finding *finding_for(struct grouping *grouping, struct judgement *judgement);

static struct finding *holder_of(struct grouping *grouping, const struct judgement *judgement)
{
    return judgement->held_by ? finding_for(grouping, judgement->held_by)
                              : judgement->held_by_objects;
}

/* Within one process, a site without a line is also told by its distance from the place's first. */
static uint64_t site_key(struct grouping *grouping, const struct judgement *judgement,
                         const struct frame *site)
{
    if (!site || site->line || judgement->verdict > VERDICT_SUSPECT)
        return frame_place(site);
    uint64_t key = hash_number(site->place, (uintptr_t)record_process(judgement->record));
    const struct frame *first = keyed_get(grouping->first_at, key);
    if (!first)
        keyed_put(grouping->first_at, key, site);
    return hash_number(site->place, first ? site->ip - first->ip : 0);
}

static struct finding *find_or_begin(struct grouping *grouping, struct judgement *judgement)
{
    const struct triage *triage = grouping->triage;
    struct finding *holder = holder_of(grouping, judgement);
    const char *fault_class = class_of(judgement);
    const char *callee = callee_of(judgement);
    /* Without a line of the user's, faults are told apart by where they happen. */
    const struct frame *place = judgement->site;
    if (!place && judgement->verdict <= VERDICT_SUSPECT && !judgement->live_context &&
        judgement->view.actor >= 0 && judgement->view.role != ROLE_KERNEL)
        place = judgement->record->stack->frames[judgement->view.actor];
    g_autofree char *key =
        g_strdup_printf("%d %s %" G_GINT64_MODIFIER "x %p %s", judgement->verdict, fault_class,
                        site_key(grouping, judgement, place), (void *)holder,
                        judgement->verdict > VERDICT_SUSPECT && callee ? callee : "");
    struct finding *finding = g_hash_table_lookup(grouping->by_key, key);

    if (!finding) {
        finding = finding_new();
        finding->verdict = judgement->verdict;
        finding->identity.fault_class = fault_class;
        finding->identity.callee = callee;
        finding->holder = holder;
        finding->listed = !is_only_counted(judgement);
        g_hash_table_insert(grouping->by_key, g_steal_pointer(&key), finding);
        g_ptr_array_add(triage->report->findings, finding);
    }
    if (g_strcmp0(callee, finding->identity.callee) < 0)
        finding->identity.callee = callee;
    return finding;
}

static struct finding *finding_for(struct grouping *grouping, struct judgement *judgement)
{
    if (judgement->finding)
        return judgement->finding;
    if (judgement->merges_into)
        judgement->finding = judgement->merges_into;
    else if (judgement->merges_with)
        judgement->finding = finding_for(grouping, judgement->merges_with);
    else
        judgement->finding = find_or_begin(grouping, judgement);
    return judgement->finding;
}

static bool is_better_example(const struct record *record, const struct record *best)
{
    if (!record->tally.count != !best->tally.count)
        return record->tally.count;
    if (record->leak != best->leak)
        return record->leak < best->leak;
    return record->tally.bytes > best->tally.bytes;
}

static void add_member(struct grouping *grouping, struct judgement *judgement)
{
    const struct record *record = judgement->record;
    struct finding *finding = finding_for(grouping, judgement);
    const struct judgement *example = g_hash_table_lookup(grouping->examples, finding);
    struct tally tally = record->tally;

    /* Without records of their own, a root's indirect bytes are counted nowhere else. */
    if (!record_process(record)->memcheck.lists_indirect_losses)
        tally.bytes += tally.indirect_bytes;
    g_ptr_array_add(finding->evidence.records, (void *)record);
    finding->evidence.record_bytes += tally.bytes;
    if (judgement->merges_into || judgement->merges_with || finding->object_type) {
        /* The fault was counted already; this is only another view of it. */
        finding->tally.records += tally.records;
        return;
    }
    tally_add(&finding->tally, &tally);
    if (!example || is_better_example(record, example->record))
        g_hash_table_insert(grouping->examples, finding, judgement);
}

static const char *summarise_leak(const struct finding *finding, const struct judgement *example)
{
    static const char *const states[] = {"definitely lost", "indirectly lost", "possibly lost",
                                         "still reachable"};
    const struct tally *tally = &finding->tally;
    const char *state = states[g_bit_nth_lsf(example->record->leak, -1) & 3];
    bool mixed = false;

    FOR_EACH(const struct record, record, finding->evidence.records)
        mixed |= record->tally.count && record->leak != example->record->leak;
    if (example->live_context)
        return intern_printf("a context is still alive, with %s of driver memory",
                             text_size(tally->bytes).text);
    if (mixed)
        state = finding->verdict <= VERDICT_SUSPECT && finding->listed ? "lost" : "not freed";
    return intern_printf("%s in %s block%s %s%s", text_size(tally->bytes).text,
                         text_count(tally->count).text, text_plural(tally->count), state,
                         example->view.role == ROLE_VENDOR ? " in the driver" : "");
}

static void describe(struct finding *finding, const struct judgement *example)
{
    const struct record *record = example->record;

    finding->kind = record->kind;
    finding->kind_name = record->kind_name;
    finding->kernel = record->leak ? NULL : kernel_name(example);
    if (record->leak)
        finding->summary = summarise_leak(finding, example);
    else if (is_argument_check(example))
        finding->summary = intern_printf(
            record->fault == FAULT_UNINIT ? "an argument of %s is uninitialised"
                                          : "host memory given to %s is too short or not allocated",
            example->view.api ? example->view.api : "an OpenCL call");
    else if (finding->kernel)
        finding->summary = intern_printf("%s in kernel %s", record->what, finding->kernel);
    else
        finding->summary = intern(record->what);
    finding->reason = example->reason;
    finding->advice = example->advice;
    finding->site = example->site;
    if (record->fault == FAULT_UNINIT ||
        (example->view.family && example->site != example->view.site))
        finding->identity.plain_site = example->view.site;
    finding->of_neighbour = example->view.family != NULL;
    finding->vendor = example->view.vendor;
    finding->api = example->view.api;
    /* All its blocks were another process's, or were freed after an early leak check. */
    finding->listed &= finding->tally.count > 0;
    finding_set_stack(finding, classifier_own(example->policy->classifier, record->stack));
    /* An argument that was passed by value lies in the tracker's frame, which helps no one. */
    for (unsigned i = 0; i < record->detail_count; i++)
        if (record->details[i].stack || record->fault != FAULT_UNINIT ||
            !is_argument_check(example))
            finding_add_context(
                finding, relation_of_detail(&record->details[i]), record->details[i].text,
                classifier_own(example->policy->classifier, record->details[i].stack));
}

static void add_crash(const struct grouping *grouping, struct finding *finding,
                      const struct record *crash)
{
    finding_add_crash(finding, record_process(crash)->signal);
    if (g_hash_table_contains(grouping->examples, finding)) {
        finding->kind = crash->kind;
        finding->kind_name = crash->kind_name;
    }
}

static void add_to_holder(const struct finding *held)
{
    struct finding *holder = held->holder;

    tally_add(&holder->held.tally, &held->tally);
    if (!holder->held.vendor)
        holder->held.vendor = held->vendor;
    if (held->site && frame_place(held->site) != frame_place(holder->site))
        g_ptr_array_add(holder->held.sites, (void *)held->site);
}

void group_judgements(const struct triage *triage)
{
    struct grouping grouping = {
        .triage = triage,
        .by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .examples = g_hash_table_new(NULL, NULL),
        .first_at = keyed_new(NULL),
    };

    FOR_EACH(struct judgement, judgement, triage->judgements)
        add_member(&grouping, judgement);
    FOR_EACH(struct finding, finding, triage->report->findings) {
        const struct judgement *example = g_hash_table_lookup(grouping.examples, finding);
        if (example)
            describe(finding, example);
    }
    FOR_EACH(const struct judgement, judgement, triage->judgements) {
        if (!judgement->merges_with && !judgement->merges_into)
            continue;
        if (judgement->record->fault == FAULT_CRASH)
            add_crash(&grouping, judgement->finding, judgement->record);
        else if (is_argument_check(judgement))
            finding_add_context(
                judgement->finding, RELATION_COMMAND,
                intern_printf("passed to %s",
                              judgement->view.api ? judgement->view.api : "an OpenCL call"),
                classifier_own(judgement->policy->classifier, judgement->record->stack));
    }
    FOR_EACH(const struct finding, finding, triage->report->findings)
        if (finding->holder)
            add_to_holder(finding);
    g_hash_table_unref(grouping.by_key);
    g_hash_table_unref(grouping.examples);
    g_hash_table_unref(grouping.first_at);
}
