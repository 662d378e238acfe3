/* SPDX-License-Identifier: MIT */
/* Joins errors and crashes that are one fault seen more than once. */
#include "triage/judgement.h"

#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"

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

/* Of a list in which all would do but for their processes. */
static struct judgement *first_beside(const struct judgement *judgement, GHashTable *lists,
                                      uint64_t key)
{
    const GPtrArray *list = keyed_list(lists, key);

    FOR_EACH(struct judgement, other, list)
        if (in_one_process(other, judgement))
            return other;
    return NULL;
}

static void merge_with(struct judgement *judgement, struct judgement *other)
{
    judgement->merges_with = other;
    judgement->verdict = other->verdict;
}

/* Valgrind makes a record for each instruction of an unrolled loop. */
static uint64_t loop_of(const struct stack *stack)
{
    uint64_t key = stack->depth
                       ? hash_text(hash_text(0, stack->frames[0]->name), stack->frames[0]->object)
                       : 0;

    for (unsigned i = 1; i < stack->depth; i++)
        key = hash_number(key, stack->frames[i]->index);
    return key;
}

static uint64_t key_of_start(const struct judgement *judgement)
{
    if (!starts_overrun(judgement))
        return 0;
    return is_argument_check(judgement) ? frame_place(judgement->view.site)
                                        : loop_of(judgement->record->stack);
}

static uint64_t is_short_argument(const struct judgement *judgement)
{
    return starts_overrun(judgement) && is_argument_check(judgement);
}

static void join_overruns(const struct triage *triage)
{
    g_autoptr(GHashTable) starts = judgements_by(triage, key_of_start);
    g_autoptr(GHashTable) checks = judgements_by(triage, is_short_argument);

    FOR_EACH(struct judgement, later, triage->judgements) {
        const struct view *view = &later->view;
        if (!may_continue_overrun(later))
            continue;
        struct judgement *start = first_beside(later, starts, loop_of(later->record->stack));
        /* The driver copies during the call, or has a thread of its own call memcpy(). */
        if (!start && view->role == ROLE_VENDOR && view->entry >= 0)
            start = first_beside(later, starts, frame_place(view->site));
        else if (!start && view->role == ROLE_VENDOR && view->actor > 0 &&
                 later->verdict == VERDICT_SUSPECT)
            start = first_beside(later, checks, true);
        if (start)
            merge_with(later, start);
    }
}

static uint64_t site_and_verdict(const struct judgement *judgement)
{
    return judgement->site ? hash_number(judgement->site->place, judgement->verdict) : 0;
}

static uint64_t key_of_seen_access(const struct judgement *judgement)
{
    return is_library_access(judgement) && !is_argument_check(judgement) && !judgement->merges_with
               ? site_and_verdict(judgement)
               : 0;
}

/* Where Memcheck saw the access itself, the finding is the same as in a run without the tracker. */
static void join_short_arguments(const struct triage *triage)
{
    g_autoptr(GHashTable) accesses = judgements_by(triage, key_of_seen_access);

    FOR_EACH(struct judgement, check, triage->judgements)
        if (is_short_argument(check))
            check->merges_with = first_beside(check, accesses, site_and_verdict(check));
}

static uint64_t call_with_undefined_argument(const struct judgement *judgement)
{
    return judgement->record->fault == FAULT_UNINIT && judgement->verdict == VERDICT_USER &&
                   is_argument_check(judgement)
               ? frame_place(judgement->view.site)
               : 0;
}

/* The driver goes on to read what the argument points to. */
static void join_undefined_arguments(const struct triage *triage)
{
    g_autoptr(GHashTable) checks = judgements_by(triage, call_with_undefined_argument);

    FOR_EACH(struct judgement, use, triage->judgements) {
        if (use->record->fault != FAULT_UNINIT || use->verdict != VERDICT_SUSPECT)
            continue;
        struct judgement *check = first_beside(use, checks, frame_place(use->view.site));
        if (check)
            merge_with(use, check);
    }
}

static uint64_t stack_of_access(const struct judgement *judgement)
{
    return judgement->record->fault == FAULT_ACCESS && judgement->verdict != VERDICT_SUPPRESSED
               ? (uintptr_t)judgement->record->stack
               : 0;
}

static void join_crashes(const struct triage *triage)
{
    g_autoptr(GHashTable) accesses = judgements_by(triage, stack_of_access);

    FOR_EACH(struct judgement, crash, triage->judgements) {
        if (crash->record->fault != FAULT_CRASH || crash->merges_into)
            continue;
        struct judgement *access = first_beside(crash, accesses, (uintptr_t)crash->record->stack);
        if (!access)
            continue;
        if (access->verdict > VERDICT_SUSPECT)
            set_verdict(access, crash->verdict, crash->reason, crash->advice);
        merge_with(crash, access);
    }
}

void relate_errors(const struct triage *triage)
{
    join_misuses(triage);
    join_kernel_faults(triage);
    join_undefined_arguments(triage);
    join_overruns(triage);
    join_short_arguments(triage);
    join_crashes(triage);
}
