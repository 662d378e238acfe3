/* SPDX-License-Identifier: MIT */
/* Joins errors and crashes that are one fault seen more than once. */
#include "triage/search.h"

#include "util/array.h"
#include "util/hash.h"
#include "util/keyed.h"

static bool is_library_access(const struct judgement *judgement)
{
    return judgement->record->fault == FAULT_ACCESS && judgement->view.role != ROLE_USER &&
           judgement->verdict != VERDICT_SUPPRESSED;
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

/* Later accesses of an overrun may land in a redzone, in free space, or before another block. */
static bool may_continue_overrun(const struct judgement *judgement)
{
    const struct detail *freed = record_detail(judgement->record, DETAIL_FREED);

    return is_library_access(judgement) && !starts_overrun(judgement) &&
           !(freed && freed->stack && lies(judgement->record, POSITION_INSIDE) &&
             classifier_view(judgement->policy->classifier, freed->stack).role == ROLE_USER);
}

/*
 * A key that ignores the innermost address, as each instruction of an unrolled loop has a record.
 */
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
    g_autoptr(GHashTable) starts = index_by(triage->judgements, key_of_start);
    g_autoptr(GHashTable) checks = index_by(triage->judgements, is_short_argument);

    FOR_EACH(struct judgement, later, triage->judgements) {
        const struct view *view = &later->view;
        if (!may_continue_overrun(later))
            continue;
        struct judgement *start = index_first(starts, later, loop_of(later->record->stack));
        /* The driver copies during the call, or has a thread of its own call memcpy(). */
        if (!start && view->role == ROLE_VENDOR && view->entry >= 0)
            start = index_first(starts, later, frame_place(view->site));
        else if (!start && view->role == ROLE_VENDOR && view->actor > 0 &&
                 later->verdict == VERDICT_SUSPECT)
            start = index_first(checks, later, true);
        propose(later, EDGE_CONTINUED_OVERRUN, start);
    }
}

static uint64_t site_and_verdict(const struct judgement *judgement)
{
    return judgement->site ? hash_number(judgement->site->place, judgement->verdict) : 0;
}

static uint64_t key_of_seen_access(const struct judgement *judgement)
{
    return is_library_access(judgement) && !is_argument_check(judgement)
               ? site_and_verdict(judgement)
               : 0;
}

/* Where Memcheck saw the access itself, the finding is the same as in a run without the tracker. */
static void join_short_arguments(const struct triage *triage)
{
    g_autoptr(GHashTable) accesses = index_by(triage->judgements, key_of_seen_access);

    FOR_EACH(struct judgement, check, triage->judgements)
        if (is_short_argument(check))
            propose(check, EDGE_SHORT_ARGUMENT,
                    index_first(accesses, check, site_and_verdict(check)));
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
    g_autoptr(GHashTable) checks = index_by(triage->judgements, call_with_undefined_argument);

    FOR_EACH(struct judgement, use, triage->judgements)
        if (use->record->fault == FAULT_UNINIT && use->verdict == VERDICT_SUSPECT)
            propose(use, EDGE_UNDEFINED_ARGUMENT,
                    index_first(checks, use, frame_place(use->view.site)));
}

static uint64_t stack_of_access(const struct judgement *judgement)
{
    return judgement->record->fault == FAULT_ACCESS && judgement->verdict != VERDICT_SUPPRESSED
               ? (uintptr_t)judgement->record->stack
               : 0;
}

static void join_crashes(const struct triage *triage)
{
    g_autoptr(GHashTable) accesses = index_by(triage->judgements, stack_of_access);

    FOR_EACH(struct judgement, crash, triage->judgements) {
        struct judgement *access =
            crash->record->fault == FAULT_CRASH
                ? index_first(accesses, crash, (uintptr_t)crash->record->stack)
                : NULL;
        if (access && access->verdict > VERDICT_SUSPECT)
            propose_edge(access, (struct edge){.reason = EDGE_CRASHED_HERE});
        propose(crash, EDGE_CRASH_OF_ACCESS, access);
    }
}

/* How an error may point to a misuse of a handle. */
enum clue { WRONG_CALL, LAST_RELEASE, ANY_COMMAND, ANY_MISUSE };

static uint64_t key_of_clue(enum clue clue, const struct frame *line)
{
    return hash_number(frame_place(line), clue);
}

static struct judgement *find_misuse(GHashTable *misuses, const struct judgement *error)
{
    const struct view *view = &error->view;
    const struct frame *freed = freed_at(error);
    struct judgement *found = index_first(misuses, error, key_of_clue(WRONG_CALL, view->site));
    bool is_crash = error->record->fault == FAULT_CRASH;

    found = found ? found : index_first(misuses, error, key_of_clue(WRONG_CALL, freed));
    found = found ? found : index_first(misuses, error, key_of_clue(LAST_RELEASE, freed));
    /* The driver may crash in any later call, and runs a command in threads of its own. */
    if (found || error->verdict != VERDICT_SUSPECT ||
        (is_crash ? view->role != ROLE_VENDOR : view->entry >= 0))
        return found;
    return index_first(misuses, error, key_of_clue(is_crash ? ANY_MISUSE : ANY_COMMAND, NULL));
}

/* Joins the driver's errors to the misuse of a handle that the tracker saw. */
static void join_stale_handles(const struct triage *triage)
{
    g_autoptr(GHashTable) misuses = keyed_lists_new();

    FOR_EACH(const struct judgement, misuse, triage->misuses) {
        const struct frame *released =
            classifier_view_call(misuse->policy->classifier, misuse->objects->released).site;
        if (misuse->view.site)
            index_add(misuses, key_of_clue(WRONG_CALL, misuse->view.site), NULL, misuse);
        if (released)
            index_add(misuses, key_of_clue(LAST_RELEASE, released), NULL, misuse);
        if (misuse->objects->api && g_str_has_prefix(misuse->objects->api, "clEnqueue"))
            index_add(misuses, key_of_clue(ANY_COMMAND, NULL), NULL, misuse);
        index_add(misuses, key_of_clue(ANY_MISUSE, NULL), NULL, misuse);
    }
    FOR_EACH(struct judgement, error, triage->judgements)
        if (triage->misuses->len && !error->record->leak && error->record->fault != FAULT_UNINIT &&
            error->verdict != VERDICT_SUPPRESSED && error->view.role != ROLE_USER &&
            !(error->view.family && error->view.entry >= 0))
            propose(error, EDGE_STALE_HANDLE, find_misuse(misuses, error));
}

void relate_errors(const struct triage *triage)
{
    join_stale_handles(triage);
    join_undefined_arguments(triage);
    join_overruns(triage);
    join_short_arguments(triage);
    join_crashes(triage);
}
