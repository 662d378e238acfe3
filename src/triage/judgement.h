/* SPDX-License-Identifier: MIT */
/*
 * Private to triage. Each piece of evidence is first judged alone. Passes then propose edges
 * between the judgements, resolve.c turns that graph into findings, and each finding is worded
 * last.
 */
#ifndef VGCL_TRIAGE_JUDGEMENT_H
#define VGCL_TRIAGE_JUDGEMENT_H

#include "triage/triage.h"

enum edge_reason {
    EDGE_NONE,
#define SAME(id) EDGE_##id,
#define PART(id) EDGE_##id,
#define HELD(id, ...) EDGE_##id,
#define ALONE(id, ...) EDGE_##id,
#include "triage/edges.def"
};

/* Who words a finding. Of a finding's judgements, the first with the highest value leads. */
enum wording {
    WORDING_NONE,
    WORDING_RECORDS,
    WORDING_CRASH,
    WORDING_KERNEL_ACCESS,
    WORDING_SCRIPTS_ACCESS, /* Memcheck's stack of it lacks the script's line */
    WORDING_DIAGNOSTIC,
    WORDING_EARLY_ACCESS,
    WORDING_MEMORY_GONE, /* any access to that memory is only a consequence */
    WORDING_EARLY_FREE,
    WORDING_OBJECTS,
    WORDING_ORDER,
    WORDING_KERNEL_LINE,
};

/* Which line has to release some objects. */
struct blame {
    int index;                   /* of that line in their stack; -1 if it has none */
    bool helper;                 /* the line calls one */
    bool constructs_holder;      /* the line constructs a C++ object that holds them */
    bool self_contained;         /* the line's function released others for this very caller */
    uint64_t released;           /* how many objects that came through the line were released */
    const struct stack *release; /* where one of those was, or NULL */
};

struct judgement {
    /* The evidence. A hub has none: it stands for a fault, such as "the launch on this line". */
    const struct record *record;
    const struct object_record *objects;
    const struct diagnostic *diagnostic;
    const struct process *crashed;

    const struct tracking *tracking; /* of the last three; may be NULL for a crash */
    const struct policy *policy;
    GHashTable *bindings; /* the triage's */
    struct view view;     /* of the first stack */

    enum verdict verdict;
    const char *reason;
    const char *advice;
    const struct frame *site;
    bool unjudged;           /* for want of an origin, or of a longer stack */
    struct blame blame;      /* of objects */
    const char *ignore_rule; /* the line of the rule that covers its objects or its race, or NULL */
    GPtrArray *launches;     /* of a kernel's access: the likeliest, as diagnostics; or NULL */

    struct edge {
        enum edge_reason reason;
        struct judgement *to;
        enum wording wording; /* that the edge offers, besides the judgement's own */
    } edge;

    /* Set by the resolver. */
    struct finding *finding;
    bool is_resolving;
};

/* What all stages of one triage share. The arrays hold struct judgement. */
struct triage {
    const struct log *log;
    GHashTable *policies;
    struct report *report;

    GPtrArray *all;        /* owns them; the tracker's come before the records' */
    GPtrArray *judgements; /* of the log's records, in order, but for those that marking caused */
    GPtrArray *leaks;      /* of unreleased objects */
    GPtrArray *misuses;    /* of objects that were released too often, or used after that */
    GHashTable *bindings;  /* the set of lines through which bindings make their calls */
    GHashTable *hubs;      /* by key; it owns them */
    GHashTable *diagnosed; /* struct diagnostic -> its judgement, if it is a fault */
    GHashTable *members;   /* once resolved: a finding -> its judgements, for keyed_list() */

    GArray *masked; /* of struct miss: where a harmless access to marks may hide a wrong one */
};

/* ---- The graph */

/* Adds a copy of the model to `all`, for what the tracker saw of a call with this stack. */
struct judgement *judgement_add(const struct triage *triage, struct judgement model,
                                const struct stack *call);
void judgement_free(void *judgement);

/* Finds or makes the hub with this key. Its verdict is the worst that was given for it. */
struct judgement *hub_at(const struct triage *triage, uint64_t key, enum verdict verdict);

/* That of the command on this line. `variant`, such as a kernel's name, may be NULL. */
uint64_t key_of_command(const struct frame *site, const char *variant);

/* That of the hub which a diagnostic's judgement joins, for want of a stronger edge. */
uint64_t key_of_diagnostic(const struct judgement *judgement);

/* Each keeps the stronger edge. The first does nothing for a NULL target. */
void propose(struct judgement *from, enum edge_reason reason, struct judgement *to);
void propose_edge(struct judgement *from, struct edge edge);

/* Whether it resolved to another view of a fault that is counted already. */
bool is_another_view(const struct judgement *judgement);

const GPtrArray *members_of(const struct triage *triage, const struct finding *finding);

/* ---- Processes. One judgement explains another only if some process has both. */

/* The first is of a record. */
bool in_one_process(const struct judgement *record, const struct judgement *other);

/* Of struct diagnostic: those of the record's processes. Free the array alone. */
GPtrArray *diagnostics_near(const struct judgement *judgement);

const struct policy *policy_for(const struct triage *triage, const struct run *run);

/* Those that the rules give the program that a process runs. */
unsigned program_traits(struct classifier *classifier, const struct process *process);

/* Whether it came to an end within an OpenCL call, and no signal is known that ended it. */
bool ended_in_a_call(const struct process *process);

/* ---- Judging a record */

#define SANITIZER_STACK_ADVICE                                                                  \
    "rerun with fast_unwind_on_malloc=0:malloc_context_size=100 in ASAN_OPTIONS, or use 'vgcl " \
    "run'"
#define CRASH_OUTSIDE_REASON \
    "The program crashed outside your code, perhaps on something that it was given."
#define CRASH_OUTSIDE_ADVICE "fix any other error first, then check the arguments of the call"

void judge_error(struct judgement *judgement);
void judge_leak(struct judgement *judgement);

void set_verdict(struct judgement *judgement, enum verdict verdict, const char *reason,
                 const char *advice);

/* How to get better stacks from the tool that made the record. */
const char *stack_advice(const struct judgement *judgement, const char *for_valgrind);

/* The line of the program's on which the block of an error was freed, or NULL. */
const struct frame *freed_at(const struct judgement *judgement);

/* Whether the tracker asked Memcheck about the arguments or host memory of an OpenCL call. */
bool is_argument_check(const struct judgement *judgement);

/* Whether it is in a kernel that a CPU driver runs. The name is NULL if no frame gives it. */
bool is_in_kernel(const struct view *view);
const char *kernel_name(const struct judgement *judgement);

/* For an access with `launches`: the first of those, if the access is beside its buffer. */
const struct diagnostic *launch_overrun_by(const struct judgement *access, bool *is_before);

/* Those of the judgements that are on a kernel's line, the most telling first, in a new array. */
GPtrArray *list_kernel_lines(const GPtrArray *judgements);

/* Whether it is of host memory that was freed, or went out of scope, too soon. */
bool says_memory_is_gone(const struct diagnostic *diagnostic);

/* Whether it is a harmless access to marked memory: a driver's, or a read of a source. */
bool is_caused_by_marking(const struct record *record, const struct view *view);

/* Whether the driver was working for itself, rather than on one of the user's objects. */
bool is_drivers_own_work(const struct view *view);

/* Whether it is a driver's memory, and no suppression covers it. */
bool is_driver_leak(const struct judgement *judgement);

/* Whether it shows only because a fork lacks the threads of its parent's driver. */
bool is_forks_leftover(const struct judgement *judgement);

/* Whether a correct program left the same in this driver. */
bool is_known_noise(const struct judgement *judgement);

/* Whether a driver that keeps its objects reachable would have freed it with the last context. */
bool belongs_to_context(const struct judgement *judgement);

/* ---- Wording. Each describes the finding of the judgement that leads it. */

typedef void describer(const struct triage *triage, const struct judgement *lead);
describer describe_records, describe_objects, describe_diagnostics, describe_kernel_access,
    describe_early_access, describe_early_free, describe_native_crash, describe_order_fault,
    describe_kernel_line;

/* Adds the kernel's arguments to a finding of its overruns that has been described. */
describer describe_overruns;

/* How often the tracker saw the fault of these judgements. */
uint64_t count_diagnosed(const GPtrArray *members);

/* Gives the finding the kind and the sentences that the table has for the diagnostic. */
void describe_diagnosis(struct finding *finding, const struct diagnostic *diagnostic);

/* Whether it is the use of an uninitialised value that may be from a buffer; and from which. */
bool may_be_from_device(const struct judgement *use);
void name_unwritten_buffers(const struct judgement *use);

/* Shows where the diagnostic's buffer was created, if it has one. */
void show_buffer(const struct judgement *judgement, const struct diagnostic *diagnostic);

/* Each gives the judgement's finding this stack: as its own, or as one that is related. */
void show_stack(const struct judgement *judgement, const struct stack *stack);
void show_related(const struct judgement *judgement, enum relation relation, const char *text,
                  const struct stack *stack);

/* ---- The stages, in the order of triage.c */

void describe_processes(const struct triage *triage);
void judge_objects(const struct triage *triage);
void judge_diagnostics(const struct triage *triage);
void judge_native_crashes(const struct triage *triage);

void relate_retains(const struct triage *triage);
void relate_host_memory(const struct triage *triage);
void relate_kernel_faults(const struct triage *triage);
void relate_kernel_lines(const struct triage *triage);
void relate_overruns(const struct triage *triage); /* for the previous one to call */
void relate_errors(const struct triage *triage);
void relate_holders(const struct triage *triage);
void relate_kept_memory(const struct triage *triage);
void relate_unwritten(const struct triage *triage);
void relate_lost_roots(const struct triage *triage);
void relate_order_faults(const struct triage *triage);

void resolve_findings(const struct triage *triage);
void find_common_causes(const struct triage *triage);
void find_causes_of_overruns(const struct triage *triage);
void trace_routes(const struct triage *triage);
void settle_coverage(const struct triage *triage);
void summarise_input(const struct triage *triage);
void summarise_device_memory(const struct triage *triage);
void check_budget_coverage(const struct triage *triage);
void summarise_checks(const struct triage *triage);
void note_what_logs_lack(const struct triage *triage);

#endif
