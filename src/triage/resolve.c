/* SPDX-License-Identifier: MIT */
/* Turns the graph of judgements into findings: sets of judgements that one fix would remove. */
#include "triage/judgement.h"

#include "model/symbol.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"

static const struct edge_row {
    enum { EDGE_IS_ALONE, EDGE_IS_SAME, EDGE_IS_PART, EDGE_IS_HELD } nature;
    enum verdict verdict;
    const char *reason;
    const char *advice;
} rows[] = {
#define SAME(id) [EDGE_##id] = {.nature = EDGE_IS_SAME},
#define PART(id) [EDGE_##id] = {.nature = EDGE_IS_PART},
#define HELD(id, reason) [EDGE_##id] = {EDGE_IS_HELD, VERDICT_HELD, reason, NULL},
#define ALONE(id, verdict, reason, advice) \
    [EDGE_##id] = {EDGE_IS_ALONE, VERDICT_##verdict, reason, advice},
#include "triage/edges.def"
};

static describer *const describers[] = {
    [WORDING_RECORDS] = describe_records,
    [WORDING_CRASH] = describe_native_crash,
    [WORDING_KERNEL_ACCESS] = describe_kernel_access,
    [WORDING_SCRIPTS_ACCESS] = describe_early_access,
    [WORDING_DIAGNOSTIC] = describe_diagnostics,
    [WORDING_EARLY_ACCESS] = describe_early_access,
    [WORDING_MEMORY_GONE] = describe_diagnostics,
    [WORDING_EARLY_FREE] = describe_early_free,
    [WORDING_OBJECTS] = describe_objects,
    [WORDING_ORDER] = describe_order_fault,
    [WORDING_KERNEL_LINE] = describe_kernel_line,
};

struct resolver {
    GPtrArray *findings;
    GHashTable *by_key;
    GHashTable *first_at; /* a place in a process -> the first struct frame there */
};

void propose_edge(struct judgement *from, struct edge edge)
{
    if (edge.reason > from->edge.reason && edge.to != from)
        from->edge = edge;
}

void propose(struct judgement *from, enum edge_reason reason, struct judgement *to)
{
    if (to)
        propose_edge(from, (struct edge){.reason = reason, .to = to});
}

bool is_duplicate_evidence(const struct judgement *judgement)
{
    return rows[judgement->edge.reason].nature == EDGE_IS_SAME || judgement->finding->object_type;
}

const GPtrArray *members_of(const struct triage *triage, const struct finding *finding)
{
    return keyed_list(triage->members, (uintptr_t)finding);
}

static bool is_only_counted(const struct judgement *judgement)
{
    return judgement->verdict == VERDICT_USER && judgement->record->leak &&
           !(judgement->record->leak & judgement->policy->leak_kinds);
}

/*
 * Findings that are not the user's get separate classes, so they cannot shift or take the user's
 * ids.
 */
static const char *class_of(const struct judgement *judgement)
{
    static const char *const classes[] = {
        [FAULT_LEAK] = CLASS_LEAK, [FAULT_ACCESS] = CLASS_ACCESS, [FAULT_UNINIT] = CLASS_UNINIT,
        [FAULT_FREE] = CLASS_FREE, [FAULT_CRASH] = CLASS_CRASH,
    };
    const struct record *record = judgement->record;
    const char *fault = record->fault == FAULT_OTHER ? record->kind_name : classes[record->fault];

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

static uint64_t place_of(const struct resolver *resolver, const struct judgement *judgement)
{
    const struct frame *site = judgement->site;

    if (judgement->verdict > VERDICT_SUSPECT)
        return frame_place(site);
    /* Without a line of the user's, faults are told apart by where they happen. */
    if (!site && judgement->edge.reason != EDGE_LIVE_CONTEXT && judgement->view.actor >= 0 &&
        judgement->view.role != ROLE_KERNEL)
        site = judgement->record->stack->frames[judgement->view.actor];
    if (!site || site->line)
        return frame_place(site);
    /*
     * Memcheck gives no module offsets, but within a process the distance between addresses serves.
     */
    uint64_t key = hash_number(site->place, (uintptr_t)record_process(judgement->record));
    const struct frame *first = keyed_get(resolver->first_at, key);
    if (!first)
        keyed_put(resolver->first_at, key, site);
    return hash_number(site->place, first ? site->ip - first->ip : 0);
}

static struct finding *begin_finding(const struct resolver *resolver, enum verdict verdict)
{
    struct finding *finding = finding_new();

    finding->verdict = verdict;
    finding->identity.fault_class = CLASS_ACCESS;
    g_ptr_array_add(resolver->findings, finding);
    return finding;
}

/* Records with one verdict, class of fault, line and holder are one finding. */
static struct finding *finding_of_record(const struct resolver *resolver,
                                         const struct judgement *judgement, struct finding *holder)
{
    const char *fault_class = class_of(judgement);
    const char *callee = callee_of(judgement);
    uint64_t key = hash_text(hash_number(place_of(resolver, judgement), (uintptr_t)holder),
                             judgement->verdict > VERDICT_SUSPECT ? callee : NULL);

    key = hash_number(hash_text(key, fault_class), judgement->verdict);
    struct finding *finding = keyed_get(resolver->by_key, key);
    if (!finding) {
        keyed_put(resolver->by_key, key, finding = begin_finding(resolver, judgement->verdict));
        finding->identity.fault_class = fault_class;
        finding->identity.callee = callee;
        finding->holder = holder;
        finding->listed = !is_only_counted(judgement);
    }
    if (g_strcmp0(callee, finding->identity.callee) < 0)
        finding->identity.callee = callee;
    return finding;
}

static struct finding *resolve(const struct resolver *resolver, struct judgement *judgement)
{
    struct edge *edge = &judgement->edge;

    if (judgement->finding)
        return judgement->finding;
    judgement->is_resolving = true;
    struct finding *target =
        edge->to && !edge->to->is_resolving ? resolve(resolver, edge->to) : NULL;
    judgement->is_resolving = false;

    /*
     * Drop an edge that closes a cycle, or whose holder is a record of noise. Ignored objects do
     * count as holders, and hide the memory that they hold.
     */
    if (edge->to && (!target || (rows[edge->reason].nature == EDGE_IS_HELD && edge->to->record &&
                                 target->verdict > VERDICT_HELD))) {
        *edge = (struct edge){0};
        target = NULL;
    }
    const struct edge_row *row = &rows[edge->reason];
    if (row->reason)
        set_verdict(judgement, row->verdict, row->reason, row->advice);
    if (target && row->nature != EDGE_IS_HELD)
        judgement->finding = target;
    else if (judgement->record)
        judgement->finding = finding_of_record(resolver, judgement,
                                               target && target->holder ? target->holder : target);
    else
        judgement->finding = begin_finding(resolver, judgement->verdict);
    judgement->verdict = judgement->finding->verdict;
    return judgement->finding;
}

static enum wording wording_of(const struct judgement *judgement)
{
    if (judgement->edge.wording)
        return judgement->edge.wording;
    return judgement->record && !is_duplicate_evidence(judgement) ? WORDING_RECORDS : WORDING_NONE;
}

/* Adds a member's record to the finding's evidence, whichever describer wrote the finding. */
static void add_record(const struct judgement *member, enum wording wording)
{
    const struct record *record = member->record;
    struct finding *finding = member->finding;

    g_ptr_array_add(finding->evidence.records, (void *)record);
    finding->evidence.record_bytes += record_bytes(record);
    finding->tally.records += record->tally.records;
    if (rows[member->edge.reason].nature != EDGE_IS_SAME)
        return;
    if (record->fault == FAULT_CRASH) {
        finding_add_crash(finding, record_process(record)->signal);
        finding->kind = wording == WORDING_RECORDS ? record->kind : finding->kind;
        finding->kind_name = wording == WORDING_RECORDS ? record->kind_name : finding->kind_name;
    } else if (is_argument_check(member)) {
        show_related(
            member, RELATION_COMMAND,
            intern_printf("passed to %s", member->view.api ? member->view.api : "an OpenCL call"),
            record->stack);
    }
}

static void date(const struct judgement *member)
{
    struct finding *finding = member->finding;
    struct occurrence occurrence = member->objects      ? member->objects->occurrence
                                   : member->diagnostic ? member->diagnostic->occurrence
                                                        : (struct occurrence){0};

    if (!finding->occurrence.first) {
        finding->occurrence = occurrence;
        finding->first_at = member->site;
    }
}

static void describe(const struct triage *triage, struct finding *finding)
{
    const GPtrArray *members = members_of(triage, finding);
    const struct judgement *lead = members->pdata[0];
    const struct judgement *use = NULL;

    FOR_EACH(const struct judgement, member, members)
        lead = wording_of(member) > wording_of(lead) ? member : lead;
    describer *describe_lead = describers[wording_of(lead)];
    g_assert(describe_lead);
    describe_lead(triage, lead);
    date(lead);
    FOR_EACH(const struct judgement, member, members) {
        date(member);
        if (member->record)
            add_record(member, wording_of(lead));
        else if (member->crashed && member->edge.reason == EDGE_STALE_HANDLE)
            finding_add_crash(finding, member->crashed->signal ? member->crashed->signal
                                                               : "an unknown signal");
        else if (member->tracking && !member->objects)
            array_add_once(finding->evidence.trackings, member->tracking);
        use = !use && member->record && may_be_from_device(member) ? member : use;
    }
    if (use && finding->verdict <= VERDICT_SUSPECT)
        name_unwritten_buffers(use);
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

void resolve_findings(const struct triage *triage)
{
    g_autoptr(GPtrArray) findings = g_ptr_array_new();
    g_autoptr(GHashTable) by_key = keyed_new(NULL);
    g_autoptr(GHashTable) first_at = keyed_new(NULL);
    const struct resolver resolver = {findings, by_key, first_at};
    struct report *report = triage->report;

    FOR_EACH(struct judgement, judgement, triage->all)
        keyed_append(triage->members, (uintptr_t)resolve(&resolver, judgement), judgement);
    FOR_EACH(struct finding, finding, findings)
        describe(triage, finding);
    FOR_EACH(struct finding, finding, findings) {
        if (finding->holder)
            add_to_holder(finding);
        g_ptr_array_add(finding->kind == KIND_LIVE_OBJECT ? report->live : report->findings,
                        finding);
    }
    g_ptr_array_sort(report->live, finding_order);
}
