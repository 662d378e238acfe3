/* SPDX-License-Identifier: MIT */
/* One record's verdict on its way to a finding. Private to triage. */
#ifndef VGCL_TRIAGE_JUDGEMENT_H
#define VGCL_TRIAGE_JUDGEMENT_H

#include "triage/triage.h"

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

    uint64_t covered_bytes; /* of its indirect ones: those suppressed along with it so far */

    bool unjudged; /* for want of an origin, or of a longer stack */
    bool live_context;
    struct finding *finding;
};

/* What all stages of one triage share. */
struct triage {
    const struct log *log;
    GHashTable *policies;
    struct report *report;

    GPtrArray *judgements; /* of the log's records, in order, but for those that marking caused */
    GPtrArray *leaks;      /* of struct object_group: unreleased */
    GPtrArray *misuses;    /* likewise: released too often, or used after that */
    GPtrArray *others;     /* likewise: alive, or piling up */
    GHashTable *hazards;   /* a key -> struct hazard */
    GHashTable *diagnosed; /* struct diagnostic -> the struct hazard that it is part of */

    GHashTable *lost_objects; /* of C++: a hash of an allocation's callers -> its judgements */
    GPtrArray *source_reads;  /* of struct frame: the lines that read a marked source */
    bool kernel_met_marks;
};

/* The tracker's records that make one finding. */
struct object_group {
    struct finding *finding;
    const struct policy *policy; /* of the first record */
    GHashTable *origins;         /* the records' trackings and runs, as a set */
    GHashTable *self_contained;  /* those records whose site is at fault, whoever calls it */
    GPtrArray *records;          /* of struct object_record */
    struct judgement *wrapper;   /* the lost C++ object that holds them, or NULL */
};

/* Records are compared with every leak that may hold them, so only so many of those take part. */
#define MOST_ROOTS 256

/* A fault between host and device, which the tracker and Memcheck may both have seen. */
struct hazard {
    struct finding *finding;      /* it has no summary until it has been described */
    bool memory_gone;             /* so any access to it is only a consequence */
    const struct frame *freed_at; /* if Memcheck knows that */

    /* Of the first wrong access or free that Memcheck saw: its line, and who enqueued. */
    const struct frame *line;
    uint64_t callers;
};

/* Finds or begins the hazard of the command on this line. `variant`, such as a kernel's name,
 * tells several apart. Either may be NULL. */
struct hazard *hazard_at(const struct triage *triage, const struct frame *site,
                         const char *variant);

/* Likewise, but NULL if it has not been begun. */
struct hazard *hazard_find(const struct triage *triage, const struct frame *site,
                           const char *variant);

/* Gives the finding the kind and the sentences that the table has for the diagnostic. */
void describe_diagnostic(struct finding *finding, const struct diagnostic *diagnostic);

/* Makes a record part of a finding that the tracker's evidence has begun. */
void merge_into(struct judgement *judgement, struct finding *finding);

/* Of struct diagnostic: those of the record's processes. Free the array alone. */
GPtrArray *diagnostics_near(const struct judgement *judgement);

/* The line of the program's on which the block of an error was freed, or NULL. */
const struct frame *freed_at(const struct judgement *judgement);

const struct policy *policy_for(const struct triage *triage, const struct run *run);

/* Those that the rules give the program that a process runs. */
unsigned program_traits(struct classifier *classifier, const struct process *process);

/* Whether it came to an end within an OpenCL call, and no signal is known that ended it. */
bool ended_in_a_call(const struct process *process);

/* Whether some process has both. Only then can one explain the other. */
bool in_one_process(const struct judgement *a, const struct judgement *b);
bool is_near_objects(const struct judgement *judgement, const struct object_group *group);
bool is_near_tracking(const struct judgement *judgement, const struct tracking *tracking);

/* Lists the judgements, in order, for keyed_list(). It leaves out those whose key is 0. */
GHashTable *judgements_by(const struct triage *triage,
                          uint64_t (*key_of)(const struct judgement *judgement));

/* The lost C++ object under whose allocation these were created or retained, or NULL. */
struct judgement *wrapper_around(const struct triage *triage, const struct object_record *objects);

#define SANITIZER_STACK_ADVICE                                                                  \
    "rerun with fast_unwind_on_malloc=0:malloc_context_size=100 in ASAN_OPTIONS, or use 'vgcl " \
    "run'"

/* How to get better stacks from the tool that made the record. */
const char *stack_advice(const struct judgement *judgement, const char *for_valgrind);

void set_verdict(struct judgement *judgement, enum verdict verdict, const char *reason,
                 const char *advice);

/* Whether the tracker asked Memcheck about the arguments or host memory of an OpenCL call. */
bool is_argument_check(const struct judgement *judgement);

/* Whether it is in a kernel that a CPU driver runs. The name is NULL if no frame gives it. */
bool is_in_kernel(const struct view *view);
const char *kernel_name(const struct judgement *judgement);

/* Whether it is a harmless access to marked memory: a driver's, or a read of a source. */
bool is_caused_by_marking(const struct record *record, const struct view *view);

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
void find_lost_objects(const struct triage *triage);
void objects_make_findings(struct triage *triage);
void diagnostics_make_findings(const struct triage *triage);
void find_native_crashes(const struct triage *triage);
void judge_error(struct judgement *judgement);
void judge_leak(struct judgement *judgement);
void join_host_hazards(const struct triage *triage);
void join_misuses(const struct triage *triage);
void join_kernel_faults(const struct triage *triage);
void relate_errors(const struct triage *triage);
void join_wrappers(const struct triage *triage);
void hold_by_objects(const struct triage *triage);
void hold_by_context(const struct triage *triage);
void suspect_beyond_reference(const struct triage *triage);
void hold_by_roots(const struct triage *triage);
void group_judgements(const struct triage *triage);
void name_unwritten_buffers(const struct triage *triage);
void find_lost_structures(const struct triage *triage);
void find_companies(const struct triage *triage);
void trace_routes(const struct triage *triage);
void settle_coverage(const struct triage *triage);
void summarise_input(const struct triage *triage);
void summarise_checks(const struct triage *triage);
void note_what_logs_lack(const struct triage *triage);

#endif
