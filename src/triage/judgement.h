/* SPDX-License-Identifier: MIT */
/*
 * Private to triage. Each piece of evidence first gets a judgement of its own. Passes then propose
 * edges between related judgements, resolve.c turns that graph into findings, and last a describer
 * writes each finding's text.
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

/*
 * Selects the describer that writes a finding's text. Of a finding's members, the first with the
 * highest value is the lead, and its describer is used.
 */
enum wording {
    WORDING_NONE,
    WORDING_RECORDS,
    WORDING_CRASH,
    WORDING_KERNEL_ACCESS,
    WORDING_SCRIPTS_ACCESS, /* an early access whose Memcheck stack lacks the script's line */
    WORDING_DIAGNOSTIC,
    WORDING_EARLY_ACCESS,
    WORDING_MEMORY_GONE, /* outranks accesses to that memory, which are only consequences */
    WORDING_EARLY_FREE,
    WORDING_OBJECTS,
    WORDING_ORDER,
    WORDING_KERNEL_LINE,
};

/* The line that is responsible for releasing the objects of one record. */
struct blame {
    /* The index of the line's frame in the creation stack, or -1 if there is no such line. */
    int index;
    bool helper;            /* the line calls a helper, which creates the objects */
    bool constructs_holder; /* the line constructs a C++ object that holds the handles */
    /* The line's function released other objects for the same caller. */
    bool self_contained;
    uint64_t released;           /* number of objects created through the line that were released */
    const struct stack *release; /* the stack of one such release, or NULL */
};

struct judgement {
    /*
     * The evidence: one of the first four fields is set. A hub has no evidence. It is a node that
     * stands for one fault, such as "the launch on this line", and that other judgements point to.
     */
    const struct record *record;
    const struct object_record *objects;
    const struct diagnostic *diagnostic;
    const struct process *crashed;

    /* The tracker's log; NULL for a record, and maybe for a crash. */
    const struct tracking *tracking;
    const struct policy *policy;
    GHashTable *bindings; /* borrowed from struct triage */
    struct view view;     /* of the evidence's main stack */

    enum verdict verdict;
    const char *reason;
    const char *advice;
    const struct frame *site;
    bool unjudged;           /* a sure verdict needs a value's origin, or a longer stack */
    struct blame blame;      /* set only with `objects` */
    const char *ignore_rule; /* text of what waives the objects or the race, or NULL */
    /* For a kernel's access: the struct diagnostic of each likeliest launch. Otherwise NULL. */
    GPtrArray *launches;

    struct edge {
        enum edge_reason reason;
        struct judgement *to;
        enum wording wording; /* if set, replaces the judgement's default wording */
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

    GPtrArray *all;        /* owns every judgement except hubs; log records come last */
    GPtrArray *judgements; /* one for each log record, in order, unless is_caused_by_marking() */
    GPtrArray *leaks;      /* of unreleased objects */
    GPtrArray *misuses;    /* of objects that were released too often, or used after that */
    GHashTable *bindings;  /* the set of call sites in language bindings; see bindings.h */
    GHashTable *hubs;      /* key -> hub; owns the hubs */
    GHashTable *diagnosed; /* struct diagnostic -> its judgement, if it is a fault */
    GHashTable *members;   /* finding -> its judgements; use members_of() */

    /* A struct miss for each line where a harmless access to marked memory may hide a wrong one. */
    GArray *masked;
};

/* ---- The graph */

/*
 * Adds and returns a copy of `model`, for evidence other than a log record. Sets the copy's policy,
 * and its view and site from the stack `call`. `triage->all` owns the result.
 */
struct judgement *judgement_add(const struct triage *triage, struct judgement model,
                                const struct stack *call);
void judgement_free(void *judgement);

/* Finds or makes the hub with this key. A hub keeps the worst verdict that any call has passed. */
struct judgement *hub_at(const struct triage *triage, uint64_t key, enum verdict verdict);

/* The hub key for the command at `site`. `variant`, such as a kernel's name, may be NULL. */
uint64_t key_of_command(const struct frame *site, const char *variant);

/* The key of the hub that a diagnostic's judgement joins, unless it gets a stronger edge. */
uint64_t key_of_diagnostic(const struct judgement *judgement);

/*
 * Both functions replace the edge of `from` only if the new reason is stronger (see edges.def).
 * propose() does nothing if `to` is NULL.
 */
void propose(struct judgement *from, enum edge_reason reason, struct judgement *to);
void propose_edge(struct judgement *from, struct edge edge);

/* After resolving: whether the judgement only repeats a fault that its finding already counts. */
bool is_duplicate_evidence(const struct judgement *judgement);

/* After resolving: the judgements that make up the finding. The array is borrowed. */
const GPtrArray *members_of(const struct triage *triage, const struct finding *finding);

/* ---- Processes. One judgement explains another only if some process has both. */

/* Whether some process has the evidence of both judgements. `record` must judge a log record. */
bool in_one_process(const struct judgement *record, const struct judgement *other);

/*
 * Returns a new array of every struct diagnostic from the processes that have the judgement's
 * record. The caller frees the array, but not its elements.
 */
GPtrArray *diagnostics_near(const struct judgement *judgement);

const struct policy *policy_for(const struct triage *triage, const struct run *run);

/* The TRAIT_ bits that the ownership rules give to the process's program. */
unsigned program_traits(struct classifier *classifier, const struct process *process);

/* Whether the process ended inside an OpenCL call, with no known signal as the cause. */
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

/* Advice on getting better stacks: `for_valgrind`, unless a sanitizer made the record. */
const char *stack_advice(const struct judgement *judgement, const char *for_valgrind);

/* The program's line that freed the block which an error is about, or NULL. */
const struct frame *freed_at(const struct judgement *judgement);

/*
 * Whether the record comes from the tracker asking Memcheck to check an OpenCL call's arguments or
 * host memory.
 */
bool is_argument_check(const struct judgement *judgement);

/* Whether the viewed stack is in a kernel that a CPU driver runs. */
bool is_in_kernel(const struct view *view);
/* The name of the kernel in the record's stack, or NULL if no frame gives it. */
const char *kernel_name(const struct judgement *judgement);

/*
 * For an access whose `launches` is set: returns the first launch if the access is known to overrun
 * that launch's buffer, and sets *is_before if it lies before the start. Otherwise returns NULL.
 */
const struct diagnostic *launch_overrun_by(const struct judgement *access, bool *is_before);

/* Returns a new array of the judgements on lines of rewritten kernels, likeliest cause first. */
GPtrArray *list_kernel_lines(const GPtrArray *judgements);

/* Whether the diagnostic is about host memory that was freed, or went out of scope, too soon. */
bool says_memory_is_gone(const struct diagnostic *diagnostic);

/*
 * Whether the record is a harmless access to memory that the tracker had marked unaddressable: an
 * access by the driver, or a read of a transfer's source.
 */
bool is_caused_by_marking(const struct record *record, const struct view *view);

/* Whether the record is a loss record of a driver's memory, and no suppression covers it. */
bool is_driver_leak(const struct judgement *judgement);

/* Whether the record arises only because a forked child lacks its parent's driver threads. */
bool is_forks_leftover(const struct judgement *judgement);

/* Whether the reference shows that a correct program leaves the same record in this driver. */
bool is_known_noise(const struct judgement *judgement);

/*
 * Whether the record is memory that a driver with the trait keeps-objects would have freed along
 * with the last context.
 */
bool belongs_to_context(const struct judgement *judgement);

/* ---- Wording. Each describer fills in `lead->finding`; see enum wording. */

typedef void describer(const struct triage *triage, const struct judgement *lead);
describer describe_records, describe_objects, describe_diagnostics, describe_kernel_access,
    describe_early_access, describe_early_free, describe_native_crash, describe_order_fault,
    describe_kernel_line;

/* Adds the overrun kernel arguments to a finding that another describer has filled in. */
describer describe_overruns;

/* The sum of the counts of the members' diagnostics. */
uint64_t count_diagnosed(const GPtrArray *members);

/* Sets the finding's kind, API, kernel and texts from the diagnostic and its row in checks.def. */
void describe_diagnosis(struct finding *finding, const struct diagnostic *diagnostic);

/* Whether the record is a use of an uninitialised value that may have come from a buffer. */
bool may_be_from_device(const struct judgement *use);
/* Adds to the finding of such a use the buffers that the value most likely came from. */
void name_unwritten_buffers(const struct judgement *use);

/* Shows where the diagnostic's buffer was created, if it has one. */
void show_buffer(const struct judgement *judgement, const struct diagnostic *diagnostic);

/* Set the main stack of the judgement's finding, or add a related stack headed by `text`. */
void show_stack(const struct judgement *judgement, const struct stack *stack);
void show_related(const struct judgement *judgement, enum relation relation, const char *text,
                  const struct stack *stack);

/* ---- The stages, which triage_log() runs */

void classify_processes(const struct triage *triage);
void judge_objects(const struct triage *triage);
void judge_diagnostics(const struct triage *triage);
void judge_native_crashes(const struct triage *triage);

void relate_retains(const struct triage *triage);
void relate_host_memory(const struct triage *triage);
void relate_kernel_faults(const struct triage *triage);
void relate_kernel_lines(const struct triage *triage);
void relate_overruns(const struct triage *triage); /* called by relate_kernel_faults() */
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
