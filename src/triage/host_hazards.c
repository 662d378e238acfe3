/* SPDX-License-Identifier: MIT */
/* Joins what Memcheck and the tracker saw of host memory that a command was still using. */
#include "triage/judgement.h"

#include "util/array.h"
#include "util/text.h"

bool is_caused_by_marking(const struct record *record, const struct view *view)
{
    const struct detail *marked = record_marked_memory(record);

    /* If a system call writes to a source, the tracker sees that in the marks or the content. */
    return marked &&
           ((view->role != ROLE_USER && view->role != ROLE_RUNTIME) ||
            (marked->role == DETAIL_SOURCE_IN_FLIGHT && record->kind != KIND_INVALID_WRITE));
}

/* Memcheck's stacks lack a script's lines, so there the tracker's hazard is known by its call. */
static struct hazard *hazard_of_command(const struct triage *triage, const struct judgement *access,
                                        const struct view *command)
{
    g_autoptr(GPtrArray) diagnostics = diagnostics_near(access);

    FOR_EACH(const struct diagnostic, diagnostic, diagnostics)
        if (access->view.role == ROLE_RUNTIME &&
            diagnostic->diagnosis == DIAGNOSIS_SOURCE_CHANGED && diagnostic->api == command->api &&
            access->record->kind == KIND_INVALID_WRITE)
            return g_hash_table_lookup(triage->diagnosed, diagnostic);
    return hazard_at(triage, command->site, NULL);
}

static void describe_access(struct finding *finding, const struct judgement *access,
                            const struct view *command)
{
    struct classifier *classifier = access->policy->classifier;
    const struct record *record = access->record;
    const struct detail *marked = record_marked_memory(record);
    bool unmapped = marked->role == DETAIL_UNMAPPED;
    const char *deed = record->kind == KIND_INVALID_WRITE  ? "written"
                       : record->kind == KIND_INVALID_READ ? "read"
                                                           : "passed to a system call";

    finding->api = command->api;
    finding->site = access->site ? access->site : command->site;
    finding->tally.count = 0;
    finding_set_kind(finding, unmapped ? KIND_USE_AFTER_UNMAP : KIND_HOST_MEMORY_IN_USE);
    finding->summary =
        unmapped ? intern_printf("a mapped region was %s after its unmap", deed)
                 : intern_printf("host memory given to %s was %s while the transfer was in flight",
                                 command->api ? command->api : "OpenCL", deed);
    finding->reason =
        unmapped ? "The pointer is valid only until the unmap is enqueued." : IN_FLIGHT_REASON;
    finding->advice =
        unmapped ? "unmap after the last use, or map the region again" : IN_FLIGHT_ADVICE;
    finding_set_stack(finding, classifier_own(classifier, record->stack));
    finding_add_context(finding, unmapped ? "unmapped" : "the transfer was enqueued",
                        classifier_own(classifier, marked->stack));
}

static void join_access(const struct triage *triage, struct judgement *access)
{
    const struct detail *marked = record_marked_memory(access->record);
    struct view command = marked->stack
                              ? classifier_view_call(access->policy->classifier, marked->stack)
                              : (struct view){0};
    struct hazard *hazard = hazard_of_command(triage, access, &command);
    struct finding *finding = hazard->finding;

    merge_into(access, finding);
    if (hazard->memory_gone || (finding->summary && access->view.role == ROLE_RUNTIME))
        return;
    if (!finding->evidence.contexts->len)
        describe_access(finding, access, &command);
    finding->tally.count += access->record->tally.count;
}

/* The tracker had Memcheck say what became of the memory. A free is the line to fix. */
static void join_probe(const struct triage *triage, struct judgement *probe)
{
    struct classifier *classifier = probe->policy->classifier;
    const struct detail *freed = record_detail(probe->record, DETAIL_FREED);
    const struct frame *site = freed_at(probe);
    g_autoptr(GPtrArray) diagnostics = diagnostics_near(probe);

    FOR_EACH(const struct diagnostic, diagnostic, diagnostics) {
        struct hazard *hazard = g_hash_table_lookup(triage->diagnosed, diagnostic);
        if (!hazard || diagnostic->id != probe->record->diagnostic)
            continue;
        struct finding *finding = hazard->finding;
        merge_into(probe, finding);
        if (!site || freed->position != POSITION_INSIDE || hazard->freed_at)
            return;
        hazard->freed_at = finding->site = site;
        finding->summary =
            diagnostic->diagnosis == DIAGNOSIS_BACKING_GONE
                ? "the host memory behind a CL_MEM_USE_HOST_PTR buffer was freed"
                : intern_printf(
                      "host memory given to %s was freed while the transfer was in flight",
                      diagnostic->api);
        finding_set_stack(finding, classifier_own(classifier, freed->stack));
        finding_add_context(finding,
                            diagnostic->diagnosis == DIAGNOSIS_BACKING_GONE
                                ? "the buffer was used"
                                : "the transfer was enqueued",
                            classifier_own(classifier, diagnostic->stack));
        return;
    }
}

/* A driver that loses the race trips over the same memory. */
static void join_consequence(const struct triage *triage, struct judgement *judgement)
{
    const struct record *record = judgement->record;
    const struct frame *site = freed_at(judgement);
    bool stray =
        record_detail(record, DETAIL_STACK_ADDRESS) || record_detail(record, DETAIL_WILD_ADDRESS);
    g_autoptr(GPtrArray) diagnostics = diagnostics_near(judgement);

    FOR_EACH(const struct diagnostic, diagnostic, diagnostics) {
        const struct hazard *hazard = g_hash_table_lookup(triage->diagnosed, diagnostic);
        if (hazard && hazard->memory_gone &&
            (hazard->freed_at ? site && frame_place(site) == frame_place(hazard->freed_at)
                              : stray && judgement->verdict == VERDICT_SUSPECT)) {
            merge_into(judgement, hazard->finding);
            return;
        }
    }
}

void join_host_hazards(const struct triage *triage)
{
    FOR_EACH(struct judgement, judgement, triage->judgements) {
        if (judgement->verdict == VERDICT_SUPPRESSED)
            continue;
        if (judgement->record->diagnostic)
            join_probe(triage, judgement);
        else if (record_marked_memory(judgement->record))
            join_access(triage, judgement);
    }
    FOR_EACH(struct judgement, judgement, triage->judgements)
        if (judgement->verdict <= VERDICT_SUSPECT && !judgement->merges_into &&
            judgement->record->fault == FAULT_ACCESS && judgement->view.role != ROLE_USER &&
            !is_argument_check(judgement))
            join_consequence(triage, judgement);
}
