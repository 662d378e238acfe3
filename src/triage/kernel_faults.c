/* SPDX-License-Identifier: MIT */
/* Puts a wrong access in a kernel on the line that launched it. */
#include "triage/judgement.h"

#include "util/array.h"
#include "util/text.h"

#define MOST_OTHER_LAUNCHES 3

/* What speaks for a launch. Each outweighs all those before it. */
enum {
    COULD_BE = 1,
    ALREADY_BLAMED = 2,
    HAS_THE_BUFFER = 4,
    RAN_DURING_ERRORS = 8,
};

static const struct frame *line_of(const struct judgement *fault, const struct stack *call)
{
    return classifier_view_call(fault->policy->classifier, call).site;
}

/* Of the block that the access was in or near. It may be NULL. */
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

static unsigned weigh(const struct triage *triage, const struct judgement *fault,
                      const char *kernel, const struct frame *block,
                      const struct diagnostic *launch)
{
    if (launch->diagnosis != DIAGNOSIS_LAUNCH || (kernel && launch->text && kernel != launch->text))
        return 0;
    return COULD_BE |
           (hazard_find(triage, line_of(fault, launch->stack), launch->text) ? ALREADY_BLAMED : 0) |
           (has_the_buffer(fault, block, launch) ? HAS_THE_BUFFER : 0) |
           (launch->amount ? RAN_DURING_ERRORS : 0);
}

static void describe(struct finding *finding, const struct judgement *fault,
                     const struct diagnostic *launch)
{
    const struct record *record = fault->record;
    const struct detail *block = record_detail(record, DETAIL_ALLOCATED);
    bool known =
        has_the_buffer(fault, line_of_block(fault), launch) && block->position != POSITION_INSIDE;

    finding_set_kind(finding, KIND_KERNEL_OVERRUN);
    finding->kernel = launch->text;
    finding->api = launch->api;
    finding->site = line_of(fault, launch->stack);
    finding->identity.plain_site = fault->site;
    finding->summary = intern_printf(
        "kernel %s %s %s", launch->text ? launch->text : "of unknown name",
        record->kind == KIND_INVALID_READ ? "read" : "wrote",
        !known ? "outside its buffers"
               : intern_printf("%s argument %d",
                               block->position == POSITION_BEFORE ? "before the start of"
                                                                  : "past the end of",
                               launch->number));
    finding->reason = "The fault is in a compiled kernel, which is your code.";
    finding->advice = diagnosis_row(DIAGNOSIS_WRITE_AFTER)->advice;
    finding_set_stack(finding, classifier_own(fault->policy->classifier, launch->stack));
    finding_add_context(finding, RELATION_ACCESS, intern(record->what),
                        classifier_own(fault->policy->classifier, record->stack));
    if (known)
        finding_add_context(finding, RELATION_CREATION, "the buffer was created",
                            classifier_own(fault->policy->classifier, launch->created));
    for (unsigned i = 0; !known && i < record->detail_count; i++)
        finding_add_context(finding, relation_of_detail(&record->details[i]),
                            record->details[i].text,
                            classifier_own(fault->policy->classifier, record->details[i].stack));
}

static void join_fault(const struct triage *triage, struct judgement *fault, unsigned needed)
{
    g_autoptr(GPtrArray) diagnostics = diagnostics_near(fault);
    g_autoptr(GPtrArray) best = g_ptr_array_new();
    const char *kernel = kernel_name(fault);
    const struct frame *block = line_of_block(fault);
    unsigned most = 1;

    FOR_EACH(const struct diagnostic, launch, diagnostics) {
        unsigned weight = weigh(triage, fault, kernel, block, launch);
        if (weight > most)
            g_ptr_array_set_size(best, 0);
        if (weight >= most)
            g_ptr_array_add(best, (void *)launch);
        most = MAX(most, weight);
    }
    if (!best->len || (most & needed) != needed)
        return;

    const struct diagnostic *chosen = best->pdata[0];
    struct finding *finding =
        hazard_at(triage, line_of(fault, chosen->stack), chosen->text)->finding;
    merge_into(fault, finding);
    if (finding->summary)
        return;
    finding->tally.count = 1;
    describe(finding, fault, chosen);

    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    g_ptr_array_add(shown, (void *)finding->site);
    FOR_EACH(const struct diagnostic, other, best) {
        guint before = shown->len;
        array_add_once(shown, line_of(fault, other->stack));
        if (shown->len > before && before <= MOST_OTHER_LAUNCHES)
            finding_add_context(finding, RELATION_ALTERNATIVE,
                                intern_printf("or it was this launch of %s",
                                              other->text ? other->text : "a kernel"),
                                classifier_own(fault->policy->classifier, other->stack));
    }
}

/* Memory that the program freed too soon is a fault on that line. */
static bool is_kernels_fault(const struct judgement *judgement)
{
    const struct detail *freed = record_detail(judgement->record, DETAIL_FREED);

    return judgement->record->fault == FAULT_ACCESS && is_in_kernel(&judgement->view) &&
           judgement->verdict <= VERDICT_SUSPECT && !judgement->merges_into &&
           !(freed && freed->position == POSITION_INSIDE && judgement->verdict == VERDICT_USER);
}

void join_kernel_faults(const struct triage *triage)
{
    /* An overrun goes on into other blocks, so those that name their buffer come first. */
    FOR_EACH(struct judgement, judgement, triage->judgements)
        if (is_kernels_fault(judgement))
            join_fault(triage, judgement, HAS_THE_BUFFER);
    FOR_EACH(struct judgement, judgement, triage->judgements)
        if (is_kernels_fault(judgement))
            join_fault(triage, judgement, COULD_BE);
}
