/* SPDX-License-Identifier: MIT */
/* Joins errors and crashes that are one fault seen more than once. */
#include "triage/judgement.h"

#include "util/array.h"

static bool is_at(const struct frame *a, const struct frame *b)
{
    return a && b && frame_place(a) == frame_place(b);
}

static bool stems_from(const struct trial *trial, const struct judgement *judgement,
                       const struct object_group *misuse)
{
    const struct detail *freed = record_detail(judgement->record, DETAIL_FREED);
    const struct frame *freed_at =
        freed && freed->stack ? classifier_view(trial->classifier, freed->stack).site : NULL;

    FOR_EACH(const struct object_site, site, misuse->sites) {
        const struct frame *misused = classifier_view_call(trial->classifier, site->stack).site;
        const struct frame *released = classifier_view_call(trial->classifier, site->released).site;
        if (is_at(judgement->view.site, misused) || is_at(freed_at, misused) ||
            is_at(freed_at, released))
            return true;
    }
    return false;
}

/* Memcheck sees the driver trip over the handle that the tracker saw being misused. */
static void join_misuse(const struct trial *trial, struct judgement *judgement)
{
    if (judgement->view.role == ROLE_USER || judgement->record->fault == FAULT_UNINIT)
        return;
    FOR_EACH(const struct object_group, misuse, trial->misuses) {
        if (stems_from(trial, judgement, misuse)) {
            judgement->merges_into = misuse->finding;
            judgement->verdict = misuse->finding->verdict;
            return;
        }
    }
}

static void join_access(const struct trial *trial, struct judgement *crash)
{
    FOR_EACH(struct judgement, access, trial->judgements) {
        if (access->record->fault != FAULT_ACCESS || access->verdict == VERDICT_SUPPRESSED ||
            access->record->stack != crash->record->stack)
            continue;
        if (access->verdict > VERDICT_SUSPECT)
            rule(access, crash->verdict, crash->reason, crash->advice);
        crash->merges_with = access;
        crash->verdict = access->verdict;
        return;
    }
}

void relate_errors(const struct trial *trial)
{
    FOR_EACH(struct judgement, judgement, trial->judgements)
        if (!judgement->record->leak && judgement->verdict != VERDICT_SUPPRESSED)
            join_misuse(trial, judgement);
    FOR_EACH(struct judgement, judgement, trial->judgements)
        if (judgement->record->fault == FAULT_CRASH && !judgement->merges_into)
            join_access(trial, judgement);
}
