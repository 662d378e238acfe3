/* SPDX-License-Identifier: MIT */
/* Joins what Memcheck and the tracker saw of host memory that a command was still using. */
#include "triage/judgement.h"

#include "util/array.h"
#include "util/hash.h"
#include "util/text.h"

#include <string.h>

#define MOST_CALLERS 4

bool is_caused_by_marking(const struct record *record, const struct view *view)
{
    const struct detail *marked = record_marked_memory(record);
    /* The tracker asks about marked memory only if the call copies it at once. */
    bool copied = record->kind == KIND_CLIENT_CHECK && view->tracked && view->in_loader &&
                  !record->diagnostic;
    bool programs = view->role == ROLE_USER || view->role == ROLE_RUNTIME || copied;

    /* If a system call writes to a source, the tracker sees that in the marks or the content. */
    return marked && (!programs || (marked->role == DETAIL_SOURCE_IN_FLIGHT &&
                                    record->kind != KIND_INVALID_WRITE));
}

/* The call that enqueued the command whose memory was touched. An earlier release's marks have only
 * Memcheck's stack of it. */
static struct view view_of_command(const struct judgement *access)
{
    struct classifier *classifier = access->policy->classifier;
    const struct detail *marked = record_marked_memory(access->record);
    g_autoptr(GPtrArray) diagnostics = diagnostics_near(access);

    FOR_EACH(const struct diagnostic, diagnostic, diagnostics) {
        if (diagnostic->diagnosis != DIAGNOSIS_MARKED || diagnostic->id != marked->diagnostic)
            continue;
        struct view view = classifier_view_call(classifier, diagnostic->stack);
        view.api = diagnostic->api;
        return view;
    }
    return marked->stack ? classifier_view_call(classifier, marked->stack) : (struct view){0};
}

/* The same for the tracker's stack of a call as for Memcheck's. */
static uint64_t callers_of(struct classifier *classifier, const struct stack *command)
{
    g_autoptr(GArray) frames = classifier_own(classifier, command);
    uint64_t hash = 0;

    for (guint i = 0, taken = 0; i < frames->len && taken < MOST_CALLERS; i++) {
        const struct owned_frame *frame = &g_array_index(frames, struct owned_frame, i);
        if (frame->owner == OWNER_USER && !frame->wrapper) {
            hash = hash_number(hash, frame_place(frame->frame));
            taken++;
        }
    }
    return hash;
}

/* It has no line of its own, as the line that enqueues is the shared hazard's. */
static struct hazard *hazard_of_callers(const struct triage *triage, uint64_t callers)
{
    g_autofree char *variant = g_strdup_printf("called by %" G_GINT64_MODIFIER "x", callers);

    return hazard_at(triage, NULL, variant);
}

/* Two callers of one helper that enqueues, who go wrong on different lines, have a fault each. */
static struct hazard *for_caller(const struct triage *triage, struct hazard *shared,
                                 struct classifier *classifier, const struct stack *command,
                                 const struct frame *line)
{
    uint64_t callers = callers_of(classifier, command);
    struct hazard *hazard = shared;

    if (shared->line && line && shared->callers != callers &&
        frame_place(shared->line) != frame_place(line))
        hazard = hazard_of_callers(triage, callers);
    if (!hazard->line) {
        hazard->line = line;
        hazard->callers = callers;
    }
    return hazard;
}

/* Memcheck's stacks lack a script's lines, so there the tracker's hazard is known by its call. */
static struct hazard *hazard_of_command(const struct triage *triage, const struct judgement *access,
                                        const struct view *command)
{
    if (access->view.role != ROLE_RUNTIME || access->record->kind != KIND_INVALID_WRITE)
        return hazard_at(triage, command->site, NULL);
    g_autoptr(GPtrArray) diagnostics = diagnostics_near(access);

    FOR_EACH(const struct diagnostic, diagnostic, diagnostics)
        if (diagnostic->diagnosis == DIAGNOSIS_SOURCE_CHANGED && diagnostic->api == command->api)
            return g_hash_table_lookup(triage->diagnosed, diagnostic);
    return hazard_at(triage, command->site, NULL);
}

static void describe_access(struct finding *finding, const struct judgement *access,
                            const struct view *command)
{
    struct classifier *classifier = access->policy->classifier;
    const struct record *record = access->record;
    const struct detail *marked = record_marked_memory(record);
    const struct diagnosis_row *in_flight = diagnosis_row(DIAGNOSIS_SOURCE_CHANGED);
    bool unmapped = marked->role == DETAIL_UNMAPPED;
    const char *deed = record->kind == KIND_INVALID_WRITE  ? "written"
                       : record->kind == KIND_INVALID_READ ? "read"
                                                           : "passed to another call";

    finding->api = command->api;
    finding->site = access->site ? access->site : command->site;
    finding->tally.count = 0;
    finding_set_kind(finding, unmapped ? KIND_USE_AFTER_UNMAP : KIND_HOST_MEMORY_IN_USE);
    finding->summary =
        unmapped ? intern_printf("a mapped region was %s after its unmap", deed)
        : command->api && strstr(command->api, "Map")
            ? intern_printf("the region from %s was %s before the map was complete", command->api,
                            deed)
            : intern_printf("host memory given to %s was %s while the transfer was in flight",
                            command->api ? command->api : "OpenCL", deed);
    finding->reason =
        unmapped ? "The pointer is valid only until the unmap is enqueued." : in_flight->reason;
    finding->advice =
        unmapped ? "unmap after the last use, or map the region again" : in_flight->advice;
    finding_set_stack(finding, classifier_own(classifier, record->stack));
    finding_add_context(finding, unmapped ? RELATION_UNMAP : RELATION_COMMAND,
                        unmapped ? "unmapped" : "the transfer was enqueued",
                        classifier_own(classifier, command->stack));
}

static void join_access(const struct triage *triage, struct judgement *access)
{
    struct view command = view_of_command(access);
    struct hazard *hazard = hazard_of_command(triage, access, &command);

    /* What runs next reuses the stack that a local array was on. */
    if (!hazard->memory_gone || hazard->freed_at)
        hazard =
            for_caller(triage, hazard, access->policy->classifier, command.stack, access->site);
    struct finding *finding = hazard->finding;

    merge_into(access, finding);
    if (hazard->memory_gone || (finding->summary && access->view.role == ROLE_RUNTIME))
        return;
    if (!finding->evidence.contexts->len)
        describe_access(finding, access, &command);
    finding->tally.count += access->record->tally.count;
}

static void describe_free(struct finding *finding, const struct judgement *probe,
                          const struct diagnostic *diagnostic)
{
    struct classifier *classifier = probe->policy->classifier;
    bool backing = diagnostic->diagnosis == DIAGNOSIS_BACKING_GONE;

    if (!finding->summary) {
        describe_diagnostic(finding, diagnostic);
        finding->tally.count = diagnostic->count;
    }
    finding->site = freed_at(probe);
    finding->summary =
        backing
            ? "the host memory behind a CL_MEM_USE_HOST_PTR buffer was freed"
            : intern_printf("host memory given to %s was freed while the transfer was in flight",
                            diagnostic->api);
    finding_set_stack(
        finding, classifier_own(classifier, record_detail(probe->record, DETAIL_FREED)->stack));
    finding_add_context(finding, RELATION_COMMAND,
                        backing ? "the buffer was used" : "the transfer was enqueued",
                        classifier_own(classifier, diagnostic->stack));
}

/* The tracker had Memcheck say what became of the memory. A free is the line to fix. */
static void join_probe(const struct triage *triage, struct judgement *probe)
{
    const struct frame *site = freed_at(probe);
    bool freed = site && record_detail(probe->record, DETAIL_FREED)->position == POSITION_INSIDE;
    g_autoptr(GPtrArray) diagnostics = diagnostics_near(probe);

    FOR_EACH(const struct diagnostic, diagnostic, diagnostics) {
        struct hazard *hazard = g_hash_table_lookup(triage->diagnosed, diagnostic);
        if (!hazard || diagnostic->id != probe->record->diagnostic)
            continue;
        if (freed) {
            hazard = for_caller(triage, hazard, probe->policy->classifier, diagnostic->stack, site);
            g_hash_table_insert(triage->diagnosed, (void *)diagnostic, hazard);
            if (!hazard->freed_at)
                describe_free(hazard->finding, probe, diagnostic);
            hazard->freed_at = hazard->finding->site;
            hazard->memory_gone = true;
        }
        merge_into(probe, hazard->finding);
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
    /* Memcheck's stack of a script's free has no line to compare. */
    bool freed_by_script = !site && record_detail(record, DETAIL_FREED) &&
                           judgement->verdict == VERDICT_USER &&
                           judgement->view.role == ROLE_VENDOR;
    bool fits_any = freed_by_script || (stray && judgement->verdict == VERDICT_SUSPECT);

    if (!site && !fits_any)
        return;
    g_autoptr(GPtrArray) diagnostics = diagnostics_near(judgement);

    FOR_EACH(const struct diagnostic, diagnostic, diagnostics) {
        const struct hazard *hazard = g_hash_table_lookup(triage->diagnosed, diagnostic);
        if (hazard && hazard->memory_gone &&
            (hazard->freed_at ? site && frame_place(site) == frame_place(hazard->freed_at)
                              : fits_any)) {
            merge_into(judgement, hazard->finding);
            return;
        }
    }
}

void join_host_hazards(const struct triage *triage)
{
    FOR_EACH(struct judgement, judgement, triage->judgements)
        if (judgement->verdict != VERDICT_SUPPRESSED && judgement->record->diagnostic)
            join_probe(triage, judgement);
    FOR_EACH(struct judgement, judgement, triage->judgements)
        if (judgement->verdict != VERDICT_SUPPRESSED && !judgement->merges_into &&
            record_marked_memory(judgement->record))
            join_access(triage, judgement);
    FOR_EACH(struct judgement, judgement, triage->judgements)
        if (g_hash_table_size(triage->diagnosed) && judgement->verdict <= VERDICT_SUSPECT &&
            !judgement->merges_into && judgement->record->fault == FAULT_ACCESS &&
            judgement->view.role != ROLE_USER && !is_argument_check(judgement))
            join_consequence(triage, judgement);
}
