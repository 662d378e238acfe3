/* SPDX-License-Identifier: MIT */
/* Joins what Memcheck and the tracker saw of host memory that a command was still using. */
#include "triage/judgement.h"

#include "triage/bindings.h"
#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"

#include <string.h>

#define MOST_CALLERS 4

/* What is known of the host memory of the commands from one line, or from one of its callers. */
struct hazard {
    struct judgement *hub;
    bool memory_gone;
    const struct frame *freed_at; /* NULL unless Memcheck saw the free */

    /*
     * The line of the first wrong access or free that Memcheck saw, and its command's callers_of().
     */
    const struct frame *line;
    uint64_t callers;
};

struct hazards {
    const struct triage *triage;
    GHashTable *by_key;        /* the hub's key -> struct hazard */
    GHashTable *by_diagnostic; /* a fault's struct diagnostic -> struct hazard */
};

bool is_caused_by_marking(const struct record *record, const struct view *view)
{
    const struct detail *marked = record_marked_memory(record);
    /* The tracker has Memcheck check marked memory only if the call copies that memory at once. */
    bool copied = record->kind == KIND_CLIENT_CHECK && view->tracked && view->in_loader &&
                  !record->diagnostic;
    bool programs = view->role == ROLE_USER || view->role == ROLE_RUNTIME || copied ||
                    (view->family && view->entry >= 0);

    /* If a system call writes to a source, the tracker sees that in the marks or the content. */
    return marked && (!programs || (marked->role == DETAIL_SOURCE_IN_FLIGHT &&
                                    record->kind != KIND_INVALID_WRITE));
}

/*
 * The view of the call that enqueued the command whose memory was touched. Logs from older versions
 * of vgcl have only Memcheck's stack of that call.
 */
static struct view view_of_command(const struct judgement *access)
{
    const struct detail *marked = record_marked_memory(access->record);
    g_autoptr(GPtrArray) diagnostics = diagnostics_near(access);

    FOR_EACH(const struct diagnostic, diagnostic, diagnostics) {
        if (diagnostic->diagnosis != DIAGNOSIS_MARKED || diagnostic->id != marked->diagnostic)
            continue;
        struct view view = view_of_call(access, diagnostic->stack);
        view.api = diagnostic->api;
        return view;
    }
    return marked->stack ? view_of_call(access, marked->stack) : (struct view){0};
}

/* Hashes a call's innermost user frames, alike for the tracker's stack and for Memcheck's. */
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

static struct hazard *hazard_at(const struct hazards *hazards, uint64_t key)
{
    struct hazard *hazard = keyed_get(hazards->by_key, key);

    if (!hazard) {
        keyed_put(hazards->by_key, key, g_memdup2(&(struct hazard){0}, sizeof *hazard));
        hazard = keyed_get(hazards->by_key, key);
        hazard->hub = hub_at(hazards->triage, key, VERDICT_USER);
    }
    return hazard;
}

/*
 * If two callers of a helper that enqueues go wrong on different lines, each gets its own hazard.
 */
static struct hazard *for_caller(const struct hazards *hazards, struct hazard *shared,
                                 struct classifier *classifier, const struct stack *command,
                                 const struct frame *line)
{
    uint64_t callers = callers_of(classifier, command);
    struct hazard *hazard = shared;

    if (shared->line && line && shared->callers != callers &&
        frame_place(shared->line) != frame_place(line))
        hazard = hazard_at(hazards, callers);
    if (!hazard->line) {
        hazard->line = line;
        hazard->callers = callers;
    }
    return hazard;
}

/* Memcheck's stacks lack a script's lines, so a script's write finds its hazard by API name. */
static struct hazard *hazard_of_command(const struct hazards *hazards,
                                        const struct judgement *access, const struct view *command)
{
    bool is_scripts =
        access->view.role == ROLE_RUNTIME && access->record->kind == KIND_INVALID_WRITE;
    g_autoptr(GPtrArray) diagnostics = is_scripts ? diagnostics_near(access) : g_ptr_array_new();

    FOR_EACH(const struct diagnostic, diagnostic, diagnostics)
        if (diagnostic->diagnosis == DIAGNOSIS_SOURCE_CHANGED && diagnostic->api == command->api)
            return g_hash_table_lookup(hazards->by_diagnostic, diagnostic);
    return hazard_at(hazards, key_of_command(command->site, NULL));
}

void describe_early_access(const struct triage *triage, const struct judgement *access)
{
    const struct record *record = access->record;
    struct finding *finding = access->finding;
    struct view command = view_of_command(access);
    const struct diagnosis_row *in_flight = diagnosis_row(DIAGNOSIS_SOURCE_CHANGED);
    bool unmapped = record_marked_memory(record)->role == DETAIL_UNMAPPED;
    const char *deed = record->kind == KIND_INVALID_WRITE  ? "written"
                       : record->kind == KIND_INVALID_READ ? "read"
                                                           : "passed to another call";

    FOR_EACH(const struct judgement, member, members_of(triage, finding))
        if (member->edge.wording == access->edge.wording)
            finding->tally.count += member->record->tally.count;
    finding->api = command.api;
    finding->site = access->site ? access->site : command.site;
    finding_set_kind(finding, unmapped ? KIND_USE_AFTER_UNMAP : KIND_HOST_MEMORY_IN_USE);
    finding->summary =
        unmapped ? intern_printf("a mapped region was %s after its unmap", deed)
        : command.api && strstr(command.api, "Map")
            ? intern_printf("the region from %s was %s before the map was complete", command.api,
                            deed)
            : intern_printf("host memory given to %s was %s while the transfer was in flight",
                            command.api ? command.api : "OpenCL", deed);
    finding->reason =
        unmapped ? "The pointer is valid only until the unmap is enqueued." : in_flight->reason;
    finding->advice =
        unmapped ? "unmap after the last use, or map the region again" : in_flight->advice;
    show_stack(access, record->stack);
    show_related(access, unmapped ? RELATION_UNMAP : RELATION_COMMAND,
                 unmapped ? "unmapped" : "the transfer was enqueued", command.stack);
}

static void join_access(const struct hazards *hazards, struct judgement *access)
{
    struct view command = view_of_command(access);
    struct hazard *hazard = hazard_of_command(hazards, access, &command);

    /*
     * Later code reuses the stack space of a dead local array, so all those accesses are one fault.
     */
    if (!hazard->memory_gone || hazard->freed_at)
        hazard =
            for_caller(hazards, hazard, access->policy->classifier, command.stack, access->site);
    propose_edge(access, (struct edge){EDGE_MARKED_MEMORY, hazard->hub,
                                       access->view.role == ROLE_RUNTIME ? WORDING_SCRIPTS_ACCESS
                                                                         : WORDING_EARLY_ACCESS});
}

/*
 * A probe is a record made when the tracker asks Memcheck about a fault's memory. Returns that
 * fault's diagnostic, or NULL.
 */
static const struct diagnostic *diagnostic_of_probe(const struct triage *triage,
                                                    const struct judgement *probe)
{
    g_autoptr(GPtrArray) diagnostics = diagnostics_near(probe);

    FOR_EACH(const struct diagnostic, diagnostic, diagnostics)
        if (diagnostic->id == probe->record->diagnostic &&
            g_hash_table_contains(triage->diagnosed, diagnostic))
            return diagnostic;
    return NULL;
}

void describe_early_free(const struct triage *triage, const struct judgement *probe)
{
    const struct diagnostic *diagnostic = diagnostic_of_probe(triage, probe);
    struct finding *finding = probe->finding;
    bool backing = diagnostic->diagnosis == DIAGNOSIS_BACKING_GONE;

    describe_diagnosis(finding, diagnostic);
    finding->tally.count = count_diagnosed(members_of(triage, finding));
    finding->site = freed_at(probe);
    finding->summary =
        backing
            ? "the host memory behind a CL_MEM_USE_HOST_PTR buffer was freed"
            : intern_printf("host memory given to %s was freed while the transfer was in flight",
                            diagnostic->api);
    show_stack(probe, record_detail(probe->record, DETAIL_FREED)->stack);
    show_buffer(probe, diagnostic);
    show_related(probe, RELATION_COMMAND,
                 backing ? "the buffer was used" : "the transfer was enqueued", diagnostic->stack);
}

/* Joins a probe to its hazard. If the probe shows a free, the free is the line to fix. */
static void join_probe(const struct hazards *hazards, struct judgement *probe)
{
    const struct frame *site = freed_at(probe);
    bool freed = site && record_detail(probe->record, DETAIL_FREED)->position == POSITION_INSIDE;
    const struct diagnostic *diagnostic = diagnostic_of_probe(hazards->triage, probe);
    struct hazard *hazard = g_hash_table_lookup(hazards->by_diagnostic, diagnostic);

    if (!hazard)
        return;
    if (freed) {
        hazard = for_caller(hazards, hazard, probe->policy->classifier, diagnostic->stack, site);
        hazard->freed_at = hazard->freed_at ? hazard->freed_at : site;
        hazard->memory_gone = true;
        g_hash_table_insert(hazards->by_diagnostic, (void *)diagnostic, hazard);
        propose(g_hash_table_lookup(hazards->triage->diagnosed, diagnostic), EDGE_PROBED_MEMORY,
                hazard->hub);
    }
    propose_edge(probe, (struct edge){EDGE_PROBED_MEMORY, hazard->hub,
                                      freed ? WORDING_EARLY_FREE : WORDING_NONE});
}

/* Memcheck's realloc() copies the marks, so an access within the live block is then an error. */
static const struct frame *reallocated_at(const struct judgement *judgement)
{
    const struct detail *block = record_detail(judgement->record, DETAIL_ALLOCATED);

    return block && block->stack && block->position == POSITION_INSIDE && !freed_at(judgement)
               ? classifier_view(judgement->policy->classifier, block->stack).site
               : NULL;
}

/* Joins the errors of a driver that reached the memory only after it was gone. */
static void join_consequence(const struct hazards *hazards, struct judgement *judgement)
{
    const struct record *record = judgement->record;
    const struct frame *site =
        judgement->view.role == ROLE_USER ? reallocated_at(judgement) : freed_at(judgement);
    bool stray =
        record_detail(record, DETAIL_STACK_ADDRESS) || record_detail(record, DETAIL_WILD_ADDRESS);
    /* Memcheck's stack of a script's free has no line to compare. */
    bool freed_by_script = !site && record_detail(record, DETAIL_FREED) &&
                           judgement->verdict == VERDICT_USER &&
                           judgement->view.role == ROLE_VENDOR;
    bool fits_any = freed_by_script || (stray && judgement->verdict == VERDICT_SUSPECT &&
                                        judgement->view.role != ROLE_USER);

    if (!site && !fits_any)
        return;
    g_autoptr(GPtrArray) diagnostics = diagnostics_near(judgement);

    FOR_EACH(const struct diagnostic, diagnostic, diagnostics) {
        const struct hazard *hazard = g_hash_table_lookup(hazards->by_diagnostic, diagnostic);
        if (hazard && hazard->memory_gone &&
            (hazard->freed_at ? site && frame_place(site) == frame_place(hazard->freed_at)
                              : fits_any))
            propose(judgement, EDGE_MEMORY_GONE, hazard->hub);
    }
}

void relate_host_memory(const struct triage *triage)
{
    g_autoptr(GHashTable) by_key = keyed_new(g_free);
    g_autoptr(GHashTable) by_diagnostic = g_hash_table_new(NULL, NULL);
    const struct hazards hazards = {triage, by_key, by_diagnostic};

    /* The tracker's judgements come first. */
    FOR_EACH(struct judgement, judgement, triage->all) {
        if (judgement->diagnostic &&
            diagnosis_row(judgement->diagnostic->diagnosis)->check == CHECK_IN_FLIGHT) {
            struct hazard *hazard = hazard_at(&hazards, key_of_diagnostic(judgement));
            hazard->memory_gone |= says_memory_is_gone(judgement->diagnostic);
            g_hash_table_insert(by_diagnostic, (void *)judgement->diagnostic, hazard);
        } else if (judgement->record && judgement->record->diagnostic &&
                   judgement->verdict != VERDICT_SUPPRESSED) {
            join_probe(&hazards, judgement);
        }
    }
    FOR_EACH(struct judgement, judgement, triage->judgements) {
        if (judgement->verdict == VERDICT_SUPPRESSED ||
            judgement->edge.reason == EDGE_PROBED_MEMORY)
            continue;
        if (record_marked_memory(judgement->record))
            join_access(&hazards, judgement);
        else if (g_hash_table_size(by_diagnostic) && judgement->verdict <= VERDICT_SUSPECT &&
                 judgement->record->fault == FAULT_ACCESS && !is_argument_check(judgement))
            join_consequence(&hazards, judgement);
    }
}
