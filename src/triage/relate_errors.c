/* SPDX-License-Identifier: MIT */
/* Joins errors and crashes that are one fault seen more than once. */
#include "triage/judgement.h"

#include "util/array.h"

#include <string.h>

static bool is_at(const struct frame *a, const struct frame *b)
{
    return a && b && frame_place(a) == frame_place(b);
}

static bool stems_from(const struct judgement *judgement, const struct object_group *misuse)
{
    const struct frame *freed = freed_at(judgement);

    FOR_EACH(const struct object_record, objects, misuse->records) {
        struct view call = classifier_view_call(misuse->policy->classifier, objects->stack);
        const struct frame *misused = call.site;
        const struct frame *released =
            classifier_view_call(misuse->policy->classifier, objects->released).site;
        if (is_at(judgement->view.site, misused) || is_at(freed, misused) || is_at(freed, released))
            return true;
        /* The driver may crash in any later call, and runs a command in threads of its own. */
        if (judgement->verdict == VERDICT_SUSPECT &&
            (judgement->record->fault == FAULT_CRASH
                 ? judgement->view.role == ROLE_VENDOR
                 : (call.api_traits & TRAIT_ENQUEUES) && judgement->view.entry < 0))
            return true;
    }
    return false;
}

/* Memcheck sees the driver trip over the handle that the tracker saw being misused. */
static void join_misuse(const struct triage *triage, struct judgement *judgement)
{
    if (judgement->view.role == ROLE_USER || judgement->record->fault == FAULT_UNINIT ||
        (judgement->view.family && judgement->view.entry >= 0))
        return;
    FOR_EACH(const struct object_group, misuse, triage->misuses) {
        if (is_near_objects(judgement, misuse) && stems_from(judgement, misuse)) {
            merge_into(judgement, misuse->finding);
            return;
        }
    }
}

static bool is_library_access(const struct judgement *judgement)
{
    return judgement->record->fault == FAULT_ACCESS && judgement->view.role != ROLE_USER &&
           judgement->verdict != VERDICT_SUPPRESSED && !judgement->merges_into;
}

static bool lies(const struct record *record, enum detail_position position)
{
    return record->detail_count && record->details[0].position == position;
}

/* The first access past a block's end names the block. */
static bool starts_overrun(const struct judgement *judgement)
{
    const struct record *record = judgement->record;

    return is_library_access(judgement) && judgement->verdict <= VERDICT_SUSPECT &&
           (is_argument_check(judgement) ||
            (record_detail(record, DETAIL_ALLOCATED) && !record_detail(record, DETAIL_FREED) &&
             !lies(record, POSITION_BEFORE)));
}

/* Later ones land wherever they land: in a red zone, in free space, or ahead of another block. */
static bool may_continue_overrun(const struct judgement *judgement)
{
    const struct detail *freed = record_detail(judgement->record, DETAIL_FREED);

    return is_library_access(judgement) && !starts_overrun(judgement) &&
           !(freed && freed->stack && lies(judgement->record, POSITION_INSIDE) &&
             classifier_view(judgement->policy->classifier, freed->stack).role == ROLE_USER);
}

/* Valgrind makes a record for each instruction of an unrolled loop. */
static bool is_same_loop(const struct stack *a, const struct stack *b)
{
    return a->depth && a->depth == b->depth && a->frames[0]->name == b->frames[0]->name &&
           a->frames[0]->object == b->frames[0]->object &&
           memcmp(a->frames + 1, b->frames + 1, (a->depth - 1) * sizeof(void *)) == 0;
}

static bool is_same_copy(const struct judgement *start, const struct judgement *later)
{
    const struct view *view = &later->view;

    if (!is_argument_check(start))
        return is_same_loop(start->record->stack, later->record->stack);
    /* The driver copies during the call, or has a thread of its own call memcpy(). */
    return view->role == ROLE_VENDOR &&
           (view->entry >= 0 ? is_at(view->site, start->view.site)
                             : view->actor > 0 && later->verdict == VERDICT_SUSPECT);
}

/* Where Memcheck saw the access itself, the finding is the same as in a run without the tracker. */
static void join_check(const struct triage *triage, struct judgement *check)
{
    FOR_EACH(struct judgement, access, triage->judgements)
        if (is_library_access(access) && !is_argument_check(access) && !access->merges_with &&
            access->verdict == check->verdict && is_at(access->site, check->site) &&
            in_one_process(access, check))
            check->merges_with = access;
}

static void join_overruns(const struct triage *triage)
{
    g_autoptr(GPtrArray) starts = g_ptr_array_new();

    FOR_EACH(struct judgement, judgement, triage->judgements)
        if (starts_overrun(judgement))
            g_ptr_array_add(starts, judgement);
    FOR_EACH(struct judgement, judgement, triage->judgements) {
        if (!starts->len || !may_continue_overrun(judgement))
            continue;
        FOR_EACH(struct judgement, start, starts) {
            if (is_same_copy(start, judgement) && in_one_process(start, judgement)) {
                judgement->merges_with = start;
                judgement->verdict = start->verdict;
                break;
            }
        }
    }
    FOR_EACH(struct judgement, start, starts)
        if (is_argument_check(start))
            join_check(triage, start);
}

/* The driver goes on to read what the argument points to. */
static void join_undefined_argument(const struct triage *triage, struct judgement *check)
{
    FOR_EACH(struct judgement, use, triage->judgements)
        if (use->record->fault == FAULT_UNINIT && use->verdict == VERDICT_SUSPECT &&
            check->verdict == VERDICT_USER && is_at(use->view.site, check->view.site) &&
            in_one_process(use, check)) {
            use->merges_with = check;
            use->verdict = check->verdict;
        }
}

static void join_access(const struct triage *triage, struct judgement *crash)
{
    FOR_EACH(struct judgement, access, triage->judgements) {
        if (access->record->fault != FAULT_ACCESS || access->verdict == VERDICT_SUPPRESSED ||
            access->record->stack != crash->record->stack || !in_one_process(access, crash))
            continue;
        if (access->verdict > VERDICT_SUSPECT)
            set_verdict(access, crash->verdict, crash->reason, crash->advice);
        crash->merges_with = access;
        crash->verdict = access->verdict;
        return;
    }
}

void relate_errors(const struct triage *triage)
{
    FOR_EACH(struct judgement, judgement, triage->judgements)
        if (!judgement->record->leak && judgement->verdict != VERDICT_SUPPRESSED &&
            !judgement->merges_into)
            join_misuse(triage, judgement);
    join_kernel_faults(triage);
    FOR_EACH(struct judgement, judgement, triage->judgements)
        if (judgement->record->fault == FAULT_UNINIT && is_argument_check(judgement))
            join_undefined_argument(triage, judgement);
    join_overruns(triage);
    FOR_EACH(struct judgement, judgement, triage->judgements)
        if (judgement->record->fault == FAULT_CRASH && !judgement->merges_into)
            join_access(triage, judgement);
}
