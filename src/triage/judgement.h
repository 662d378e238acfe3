/* SPDX-License-Identifier: MIT */
/* One record's verdict on its way to a finding. Private to triage. */
#ifndef VGCL_TRIAGE_JUDGEMENT_H
#define VGCL_TRIAGE_JUDGEMENT_H

#include "owners/reference.h"

/* Part of each finding's id, so these strings must not change. */
#define CLASS_LEAK "leak"
#define CLASS_ACCESS "access"
#define CLASS_UNINIT "uninit"
#define CLASS_FREE "free"
#define CLASS_CRASH "crash"
#define CLASS_KEPT "kept" /* the user's memory, of a kind that is only counted */
#define CALLEE_OPENCL "OpenCL"

struct judgement {
    const struct record *record;
    struct view view; /* of the first stack */

    enum verdict verdict;
    const char *reason;
    const char *advice;
    const struct frame *site;

    /* It is part of another's finding: the same fault seen twice. At most one is set. */
    struct judgement *merges_with;
    struct finding *merges_into;

    /* For a held record, likewise at most one. */
    struct judgement *held_by;
    struct finding *held_by_objects;

    bool unjudged; /* for want of an origin, or of a longer stack */
    bool live_context;
    struct finding *finding;
};

/* What all stages of one triage share. */
struct trial {
    const struct log *log;
    struct classifier *classifier;
    const struct reference *reference; /* or NULL */
    unsigned leak_kinds;
    struct report *report;

    GPtrArray *judgements; /* one for each of the log's records, in order */
    GPtrArray *leaks;      /* of struct object_group: unreleased */
    GPtrArray *misuses;    /* likewise: released too often, or used after that */
    GPtrArray *others;     /* likewise: alive, or piling up */
};

/* The tracker's sites that make one finding. */
struct object_group {
    struct finding *finding;
    GPtrArray *sites; /* of struct object_record */
};

static inline void rule(struct judgement *judgement, enum verdict verdict, const char *reason,
                        const char *advice)
{
    judgement->verdict = verdict;
    judgement->reason = reason;
    judgement->advice = advice;
}

/* Whether the tracker asked Memcheck about the host memory that an OpenCL call was given. */
static inline bool is_argument_check(const struct judgement *judgement)
{
    return judgement->view.tracked && judgement->view.in_loader &&
           judgement->record->kind == KIND_CLIENT_CHECK;
}

/* The stages, in the order that triage.c runs them. */
void objects_make_findings(struct trial *trial);
void judge_error(const struct trial *trial, struct judgement *judgement);
void judge_leak(const struct trial *trial, struct judgement *judgement);
void relate_errors(const struct trial *trial);
void relate_leaks(const struct trial *trial);
void group_judgements(const struct trial *trial);

/* Whether the stack shows the driver working for itself rather than on one of the user's objects.
 */
bool is_drivers_own_work(const struct view *view);

#endif
