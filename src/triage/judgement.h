/* SPDX-License-Identifier: MIT */
/* One record's verdict on its way to a finding. Private to triage. */
#ifndef VGCL_TRIAGE_JUDGEMENT_H
#define VGCL_TRIAGE_JUDGEMENT_H

#include "triage/triage.h"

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
    const struct policy *policy;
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
struct triage {
    const struct log *log;
    GHashTable *policies;
    struct report *report;

    GPtrArray *judgements; /* one for each of the log's records, in order */
    GPtrArray *leaks;      /* of struct object_group: unreleased */
    GPtrArray *misuses;    /* likewise: released too often, or used after that */
    GHashTable *hazards;   /* a key -> struct hazard */
    GPtrArray *others;     /* likewise: alive, or piling up */
};

/* The tracker's records that make one finding. */
struct object_group {
    struct finding *finding;
    const struct policy *policy; /* of the first record */
    GHashTable *origins;         /* the records' trackings and runs, as a set */
    GPtrArray *records;          /* of struct object_record */
};

/* Records are compared with every leak that may hold them, so only so many of those take part. */
#define MOST_ROOTS 256

/* A fault between host and device, which the tracker and Memcheck may both have seen. */
struct hazard {
    struct finding *finding; /* it has no summary until it has been described */
    GPtrArray *diagnostics;  /* of struct diagnostic */
};

#define IN_FLIGHT_REASON "The program had not yet learnt that the command was complete."
#define IN_FLIGHT_ADVICE "wait for the command's event or queue first, or make the call blocking"

/* Finds or begins the hazard of the command on this line. `kernel` may be NULL. */
struct hazard *hazard_at(const struct triage *triage, const struct frame *site, const char *kernel);
void hazard_free(void *hazard);

const struct policy *policy_for(const struct triage *triage, const struct run *run);

/* Those that the rules give the program that a process runs. */
unsigned program_traits(struct classifier *classifier, const struct process *process);

/* Whether some process has both. Only then can one explain the other. */
bool in_one_process(const struct judgement *a, const struct judgement *b);
bool is_near_objects(const struct judgement *judgement, const struct object_group *group);

void set_verdict(struct judgement *judgement, enum verdict verdict, const char *reason,
                 const char *advice);

/* Whether the tracker asked Memcheck about the host memory that an OpenCL call was given. */
bool is_argument_check(const struct judgement *judgement);

/* Whether the driver was working for itself, rather than on one of the user's objects. */
bool is_drivers_own_work(const struct view *view);

/* Whether it is a driver's memory that nothing is yet known to hold. */
bool is_driver_leak(const struct judgement *judgement);

/* Whether it shows only because a fork lacks the threads of its parent's driver. */
bool is_forks_leftover(const struct judgement *judgement);

/* Whether a correct program left the same in this driver. */
bool is_known_noise(const struct judgement *judgement);

/* Whether a driver that keeps its objects reachable would have freed it with the last context. */
bool belongs_to_context(const struct judgement *judgement);

/* The stages. triage.c gives their order, and the reasons for it. */
void describe_processes(const struct triage *triage);
void objects_make_findings(struct triage *triage);
void diagnostics_make_findings(const struct triage *triage);
void find_native_crashes(const struct triage *triage);
void judge_error(struct judgement *judgement);
void judge_leak(struct judgement *judgement);
void relate_errors(const struct triage *triage);
void join_wrappers(const struct triage *triage);
void hold_by_objects(const struct triage *triage);
void hold_by_context(const struct triage *triage);
void suspect_beyond_reference(const struct triage *triage);
void hold_by_roots(const struct triage *triage);
void group_judgements(const struct triage *triage);
void settle_coverage(const struct triage *triage);
void summarise_input(const struct triage *triage);
void note_what_logs_lack(const struct triage *triage);

#endif
