/* SPDX-License-Identifier: MIT */
/* Attributes an invalid access in a kernel to the line that launched the kernel. */
#include "triage/judgement.h"

#include "triage/bindings.h"
#include "util/array.h"
#include "util/keyed.h"
#include "util/text.h"

#include <string.h>

#define MOST_OTHER_LAUNCHES 3

/* Evidence that a launch made the access. Each bit outweighs all lower bits together. */
enum {
    COULD_BE = 1,
    ALREADY_BLAMED = 2,
    HAS_ITS_SIZE = 4,
    HAS_THE_BUFFER = 8,
    RAN_DURING_ERRORS = 16,
};

static const struct frame *line_of(const struct judgement *fault, const struct stack *call)
{
    return classifier_view_call(fault->policy->classifier, call).site;
}

/* The line that allocated the block which the access was in or near, or NULL. */
static const struct frame *line_of_block(const struct judgement *fault)
{
    const struct detail *block = record_detail(fault->record, DETAIL_ALLOCATED);

    return block && block->stack ? line_of(fault, block->stack) : NULL;
}

/* A driver allocates a buffer's memory when it is created, or when it is first used. */
static bool has_the_buffer(const struct judgement *fault, const struct frame *site,
                           const struct diagnostic *launch)
{
    return site && launch->created->depth &&
           (frame_place(site) == frame_place(line_of(fault, launch->created)) ||
            frame_place(site) == frame_place(line_of(fault, launch->first_use)));
}

/* One line may allocate several buffers. A driver may round their sizes, so this only hints. */
static bool has_its_size(const struct judgement *fault, const struct diagnostic *launch)
{
    const char *text = record_detail(fault->record, DETAIL_ALLOCATED)->text;
    g_autofree char *size = g_strdup_printf(" of size %s ", text_count(launch->buffer_size).text);

    return text && strstr(text, size);
}

static uint64_t key_of_launch(const struct judgement *fault, const struct diagnostic *launch)
{
    return key_of_command(view_of_call(fault, launch->stack).site, launch->text);
}

/* `blamed` has the keys of the launches that are known to be at fault. */
static unsigned weigh(GHashTable *blamed, const struct judgement *fault, const char *kernel,
                      const struct frame *block, const struct diagnostic *launch)
{
    if (launch->diagnosis != DIAGNOSIS_LAUNCH || (kernel && launch->text && kernel != launch->text))
        return 0;
    bool has_buffer = has_the_buffer(fault, block, launch);
    return COULD_BE | (keyed_get(blamed, key_of_launch(fault, launch)) ? ALREADY_BLAMED : 0) |
           (has_buffer && has_its_size(fault, launch) ? HAS_ITS_SIZE : 0) |
           (has_buffer ? HAS_THE_BUFFER : 0) | (launch->amount ? RAN_DURING_ERRORS : 0);
}

const struct diagnostic *launch_overrun_by(const struct judgement *access, bool *is_before)
{
    const struct diagnostic *launch = access->launches->pdata[0];
    const struct detail *block = record_detail(access->record, DETAIL_ALLOCATED);

    if (!has_the_buffer(access, line_of_block(access), launch) ||
        (block->position == POSITION_INSIDE && record_detail(access->record, DETAIL_FREED)))
        return NULL;
    FOR_EACH(const struct diagnostic, other, access->launches)
        if (other->stack == launch->stack && other->created != launch->created)
            return NULL;
    /* A wrong access that starts inside a live block runs over its end. */
    *is_before = block->position == POSITION_BEFORE;
    return launch;
}

void describe_kernel_access(const struct triage *triage, const struct judgement *fault)
{
    const struct diagnostic *launch = fault->launches->pdata[0];
    struct finding *finding = fault->finding;
    const struct record *record = fault->record;
    bool is_before = false;
    bool known = launch_overrun_by(fault, &is_before);

    finding_set_kind(finding, KIND_KERNEL_OVERRUN);
    finding->kernel = launch->text;
    finding->api = launch->api;
    finding->site = view_of_call(fault, launch->stack).site;
    finding->identity.plain_site = finding->site == line_of(fault, launch->stack)
                                       ? fault->site
                                       : line_of(fault, launch->stack);
    finding->summary =
        intern_printf("kernel %s %s %s", launch->text ? launch->text : "of unknown name",
                      record->kind == KIND_INVALID_READ ? "read" : "wrote",
                      !known ? "outside its buffers"
                             : intern_printf("%s argument %d",
                                             is_before ? "before the start of" : "past the end of",
                                             launch->number));
    finding->reason = "The fault is in a compiled kernel, which is your code.";
    finding->advice = diagnosis_row(DIAGNOSIS_WRITE_AFTER)->advice;
    finding->tally.count = 1;
    show_stack(fault, launch->stack);
    show_related(fault, RELATION_ACCESS, record->what, record->stack);
    if (known)
        show_buffer(fault, launch);
    for (unsigned i = 0; !known && i < record->detail_count; i++)
        show_related(fault, relation_of_detail(&record->details[i]), record->details[i].text,
                     record->details[i].stack);

    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    FOR_EACH(const struct diagnostic, other, fault->launches)
        if (g_hash_table_add(shown, (void *)line_of(fault, other->stack)) && other != launch &&
            g_hash_table_size(shown) <= 1 + MOST_OTHER_LAUNCHES)
            show_related(fault, RELATION_ALTERNATIVE,
                         intern_printf("or it was this launch of %s",
                                       other->text ? other->text : "a kernel"),
                         other->stack);
    describe_overruns(triage, fault);
}

static void join_fault(const struct triage *triage, GHashTable *blamed, struct judgement *fault,
                       unsigned needed)
{
    g_autoptr(GPtrArray) diagnostics = diagnostics_near(fault);
    g_autoptr(GPtrArray) best = g_ptr_array_new();
    const char *kernel = kernel_name(fault);
    const struct frame *block = line_of_block(fault);
    unsigned most = 1;

    FOR_EACH(const struct diagnostic, launch, diagnostics) {
        unsigned weight = weigh(blamed, fault, kernel, block, launch);
        if (weight > most)
            g_ptr_array_set_size(best, 0);
        if (weight >= most)
            g_ptr_array_add(best, (void *)launch);
        most = MAX(most, weight);
    }
    if (!best->len || (most & needed) != needed)
        return;
    uint64_t key = key_of_launch(fault, best->pdata[0]);
    keyed_put(blamed, key, fault);
    fault->launches = g_steal_pointer(&best);
    propose_edge(fault, (struct edge){EDGE_IN_KERNEL, hub_at(triage, key, VERDICT_USER),
                                      WORDING_KERNEL_ACCESS});
}

/* An access to memory that the program freed too soon is blamed on the free, not on the kernel. */
static bool is_kernels_fault(const struct judgement *judgement)
{
    const struct detail *freed = record_detail(judgement->record, DETAIL_FREED);

    return judgement->record->fault == FAULT_ACCESS && is_in_kernel(&judgement->view) &&
           judgement->verdict <= VERDICT_SUSPECT && !judgement->launches &&
           !(freed && freed->position == POSITION_INSIDE && judgement->verdict == VERDICT_USER);
}

void relate_kernel_faults(const struct triage *triage)
{
    g_autoptr(GHashTable) blamed = keyed_new(NULL);

    FOR_EACH(const struct judgement, judgement, triage->all)
        if (judgement->diagnostic && !judgement->diagnostic->access.site)
            keyed_put(blamed, key_of_diagnostic(judgement), judgement);
    /* An overrun runs on into other blocks, so accesses that identify their buffer come first. */
    FOR_EACH(struct judgement, judgement, triage->judgements)
        if (is_kernels_fault(judgement))
            join_fault(triage, blamed, judgement, HAS_THE_BUFFER);
    FOR_EACH(struct judgement, judgement, triage->judgements)
        if (is_kernels_fault(judgement))
            join_fault(triage, blamed, judgement, COULD_BE);
    relate_overruns(triage);
}
