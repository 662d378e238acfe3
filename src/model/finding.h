/* SPDX-License-Identifier: MIT */
/* A finding: the records and objects that one fix would remove. Strings are interned. */
#ifndef VGCL_MODEL_FINDING_H
#define VGCL_MODEL_FINDING_H

#include "model/record.h"
#include "model/route.h"
#include "model/tracking.h"

/* Worst first. */
enum verdict {
    VERDICT_USER,
    VERDICT_SUSPECT,
    VERDICT_HELD,
    VERDICT_VENDOR,
    VERDICT_SYSTEM,
    VERDICT_SUPPRESSED,
    VERDICT_COUNT,
};

#define VERDICT_BIT(verdict) (1U << (verdict))
#define VERDICTS_OF_THE_USER (VERDICT_BIT(VERDICT_USER) | VERDICT_BIT(VERDICT_SUSPECT))

enum owner { OWNER_USER, OWNER_VENDOR, OWNER_SYSTEM };

struct owned_frame {
    const struct frame *frame;
    enum owner owner;
    const char *vendor; /* name of the vendor or runtime, or NULL */
    bool wrapper;
    bool loader;
    bool kernel; /* the user's code, as a driver compiled it */
};

/* How another stack relates to a finding. Reports give these by name. */
enum relation {
    RELATION_ACCESS,      /* where Memcheck saw the fault, if that is not the line to fix */
    RELATION_ALLOCATION,  /* where the host memory concerned was allocated */
    RELATION_ALTERNATIVE, /* another call that may be the one at fault */
    RELATION_CALLER,
    RELATION_COMMAND, /* a command that uses the memory */
    RELATION_CREATION,
    RELATION_FREE,
    RELATION_KERNEL_LINE, /* the other access of a race, or the condition before a barrier */
    RELATION_MAP,
    RELATION_MEMORY, /* any other description of the address */
    RELATION_ORIGIN, /* where an uninitialised value came from */
    RELATION_QUEUE,  /* where a queue was created */
    RELATION_RELEASE,
    RELATION_RETAIN,
    RELATION_UNMAP,
};

/* A further stack of a finding, under a heading. */
struct context {
    enum relation relation;
    const char *text;
    GArray *stack; /* of struct owned_frame; may be empty */
};

enum change { CHANGE_NONE, CHANGE_NEW, CHANGE_GROWN, CHANGE_FIXED };

/* Part of each finding's id, so these strings must not change. */
#define CLASS_LEAK "leak"
#define CLASS_ACCESS "access"
#define CLASS_UNINIT "uninit"
#define CLASS_FREE "free"
#define CLASS_CRASH "crash"
#define CLASS_KEPT "kept" /* the user's memory, of a leak kind that is counted but not listed */
#define CALLEE_OPENCL "OpenCL"
/* Parts of aspects (see struct identity). Baselines store them, so they must not change either. */
#define ASPECT_FREED " after free"
#define ASPECT_HOLDS "holds "
#define ASPECT_ARGUMENT "argument "

/* A reason that goes without saying, which reports for people leave out. */
#define OBVIOUS_REASON "The error is in your code."

/* What identifies a source line across runs. The first two fields are as in struct identity. */
struct origin {
    uint64_t group;
    uint64_t source_hash;
    unsigned line;
};

/* What identifies a finding across runs. */
struct identity {
    uint64_t id;
    uint64_t group;       /* hash of all that makes the id, except the site's ordinal */
    uint64_t source_hash; /* hash of the site's source line; 0 if it cannot be read */
    const char *fault_class;
    const char *callee;
    /* The site that a run with less evidence would report, or NULL. */
    const struct frame *plain_site;

    /* The line in a helper whose caller has the blame. A baseline keeps only `origin`. */
    const struct frame *made_at;
    struct origin origin;

    /* Only the user's findings have the fields below. */
    GPtrArray *aspects; /* sorted labels of what went wrong, such as "InvalidRead after free" */
    GPtrArray *routes;  /* of struct route, sorted */
    bool is_cut;        /* a stack lacks callers, so other faults may have the same routes */
    uint64_t unlisted_routes; /* upper bound on the routes that a version 1 baseline omits */
};

/* What the user is shown as proof. */
struct evidence {
    GArray *stack;    /* of struct owned_frame */
    GArray *contexts; /* of struct context */

    GPtrArray *records;    /* of struct record; borrowed from the log */
    GPtrArray *objects;    /* of struct object_record; borrowed */
    GPtrArray *trackings;  /* whose diagnostics or open calls gave the finding; borrowed */
    uint64_t record_bytes; /* bytes in `records`; the tally may hold objects' sizes instead */
    bool crashed;          /* a crash followed from the fault */
};

/* The retains of a finding's unreleased objects, and which of them no release balances. */
struct references {
    GPtrArray *retains;          /* of struct frame */
    GPtrArray *unmatched;        /* of struct frame: the retains that no release balances */
    GPtrArray *unmatched_stacks; /* of struct stack: one for each of `unmatched` */
    /* Of struct stack: retains by C++ copies that only carry the creation's reference on. */
    GPtrArray *handed_on;
    bool doubtful; /* only some of `unmatched` are at fault; which is unknown */
    bool creation_unmatched;
    bool has_copy;  /* `unmatched` has a line that copies a retaining C++ object */
    bool uncounted; /* a version 1 saved run does not count the calls */
};

struct references references_new(void);
void references_clear(struct references *references);

/* Whether the reference that the creating call returned may be among those never released. */
bool references_blame_creation(const struct references *references);

/* Returns the first unmatched retain if retains are surely the whole fault, or else NULL. */
const struct frame *references_sure_retain(const struct references *references);

/* The driver memory that a finding keeps alive. */
struct held_memory {
    struct tally tally;
    const char *vendor;
    GPtrArray *sites; /* of struct frame: where it was allocated, besides the finding's site */
};

/* How a finding's objects pile up in the course of a run. */
struct growth {
    double per_minute;
    GArray *samples; /* of struct sample */
    bool ended;      /* all the objects were released, and their processes exited */
};

/* Links findings that probably leak or grow for one cause. */
struct cause {
    const void *key; /* equal for all findings with this cause, or NULL */
    const char *reason;
    bool follows;               /* results from another finding, whose line is the one to fix */
    const struct finding *lead; /* the finding that this one is shown under, or NULL */
};

/* A kernel's argument. */
struct argument {
    bool is_known;
    int index;
    const char *name; /* or NULL */
};

/* Where in a kernel's source a fault is. */
struct kernel_line {
    const struct frame *site; /* NULL if that is not known */
    const char *quote;
    const char *extent; /* describes the work-items at fault */
    bool writes;
};

/* What let a finding pass. */
struct waiver {
    bool accepted;           /* a baseline accepts the finding */
    struct tally before;     /* the finding's size in that baseline, if known */
    const char *ignore_rule; /* text of the ignore rule that covers the finding, or NULL */
};

/* How a finding matches the other report, when an older and a newer report are compared. */
struct match {
    struct finding *partner; /* the other report's finding on the same line, or NULL */
    /* For a newer finding: the older report has all of it. For an older finding: the newer report
     * still has some of it. */
    bool is_known;
    bool has_changed;   /* the finding has a fault that its partner lacks */
    bool is_doubtful;   /* the older report lists too little to be sure */
    struct tally known; /* the finding's size in the older report, as far as known */
};

/* Set by a diff. */
struct comparison {
    enum change change;
    struct tally before;
    struct tally after;
    double bytes_per_iteration;
    double count_per_iteration;
    uint64_t one_time_bytes;
};

struct finding {
    enum verdict verdict;
    bool listed;       /* false for what is only counted, such as the user's reachable memory */
    bool of_other_api; /* arose in the library of an API other than OpenCL */

    enum kind kind;
    const char *kind_name;
    const char *summary;
    const char *reason;
    const char *advice; /* this and the next five may be NULL */
    const char *vendor;
    const char *api;
    const char *object_type;
    const char *kernel;
    struct argument argument;
    struct kernel_line in_kernel;
    const struct frame *site; /* the line to fix */
    struct tally tally;
    struct occurrence occurrence;
    const struct frame *first_at; /* site of the calls that `occurrence` counts */
    uint64_t released;            /* number of other objects from the site that were released */
    struct finding *holder;       /* for VERDICT_HELD: the finding that keeps this memory alive */

    struct identity identity;
    struct evidence evidence;
    struct references references;
    struct held_memory held;
    struct growth growth;
    struct cause cause;
    struct waiver waiver;
    struct match match;
    struct comparison diff;
};

struct finding *finding_new(void);
void finding_free(struct finding *finding);

/* Sets `kind` and `kind_name`. Only for a kind that has a single name. */
void finding_set_kind(struct finding *finding, enum kind kind);

/* Each takes ownership of `stack`, an array of struct owned_frame. */
void finding_set_stack(struct finding *finding, GArray *stack);
void finding_add_context(struct finding *finding, enum relation relation, const char *text,
                         GArray *stack);

/* Returns the user's innermost frame outside wrappers, preferring one with a line; or NULL. */
const struct frame *context_site(const struct context *context);

enum relation relation_of_detail(const struct detail *detail);
const char *relation_name(enum relation relation);

/* Adds to the summary that a crash followed from the fault, unless it says so already. */
void finding_add_crash(struct finding *finding, const char *signal);

/* Whether the finding is listed, and its verdict is in `verdicts`, a set of VERDICT_BIT()s. */
bool finding_selected(const struct finding *finding, unsigned verdicts);

/* Whether the finding is about leaked blocks or OpenCL objects, rather than a memory error. */
bool finding_is_of_memory(const struct finding *finding);

/* Whether the finding is a release or a use of an object after its last release. */
bool finding_is_misuse(const struct finding *finding);

/*
 * Returns the line that a report shows first: the line in a kernel, or else a retain that is the
 * whole fault, or else the site.
 */
const struct frame *finding_lead(const struct finding *finding);

/* Returns the source text at finding_lead(), for g_free(); or NULL. */
char *finding_quote(const struct finding *finding);

/* Returns the largest number of the finding's objects or blocks that come from a single stack. */
uint64_t finding_repeats(const struct finding *finding);

/* Returns the line number of the finding's site, or 0. */
unsigned finding_line(const struct finding *finding);

/* Whether a baseline accepts the finding, although the finding has at least doubled since. */
bool finding_has_outgrown_baseline(const struct finding *finding);

/* Returns the settings key of the runs that the finding comes from, or 0 if their keys differ. */
uint64_t finding_settings_key(const struct finding *finding);

/* Worst first, then by place; a total order on content. For g_ptr_array_sort(). */
int finding_order(gconstpointer a, gconstpointer b);

const char *verdict_name(enum verdict verdict);
enum verdict verdict_parse(const char *name); /* VERDICT_COUNT if unknown or NULL */
const char *owner_name(enum owner owner);
const char *change_name(enum change change);

#endif
