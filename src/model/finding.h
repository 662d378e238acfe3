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
    const char *vendor; /* or the runtime's name, or NULL */
    bool wrapper;
    bool loader;
    bool kernel; /* the user's code, as a driver compiled it */
};

/* What another place has to do with a finding. Reports give these by name. */
enum relation {
    RELATION_ACCESS,      /* where Memcheck saw the fault, if that is not the line to fix */
    RELATION_ALLOCATION,  /* of the host memory concerned */
    RELATION_ALTERNATIVE, /* another call that may be the one at fault */
    RELATION_CALLER,
    RELATION_COMMAND, /* that has the memory */
    RELATION_CREATION,
    RELATION_FREE,
    RELATION_KERNEL_LINE, /* the other access of a race, or the condition before a barrier */
    RELATION_MAP,
    RELATION_MEMORY, /* any other description of the address */
    RELATION_ORIGIN, /* of an uninitialised value */
    RELATION_QUEUE,  /* its creation */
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
#define CLASS_KEPT "kept" /* the user's memory, of a kind that is only counted */
#define CALLEE_OPENCL "OpenCL"
/* Baselines store these too. */
#define ASPECT_FREED " after free"
#define ASPECT_HOLDS "holds "
#define ASPECT_ARGUMENT "argument "

/* A reason that goes without saying, which reports for people leave out. */
#define OBVIOUS_REASON "The error is in your code."

/* A line, as another run can recognise it. */
struct origin {
    uint64_t group;
    uint64_t source_hash;
    unsigned line;
};

/* What recognises a finding in another run. */
struct identity {
    uint64_t id;
    uint64_t group;       /* what the id hashes, less the ordinal that tells sites apart */
    uint64_t source_hash; /* of the site's line of source; 0 if that cannot be read */
    const char *fault_class;
    const char *callee;
    const struct frame *plain_site; /* where a run that knows less puts it, or NULL */

    /* The helper's line, if its caller has the blame. A baseline keeps only the second. */
    const struct frame *made_at;
    struct origin origin;

    /* Only the user's findings have these. */
    GPtrArray *aspects; /* sorted words for what went wrong, such as "InvalidRead after free" */
    GPtrArray *routes;  /* of struct route, in order */
    bool is_cut;        /* a stack hides its callers, so other faults may have the same routes */
    uint64_t untold_routes; /* at most this many more, which an early baseline does not list */
};

/* What the user is shown as proof. */
struct evidence {
    GArray *stack;    /* of struct owned_frame */
    GArray *contexts; /* of struct context */

    GPtrArray *records;    /* of struct record; borrowed from the log */
    GPtrArray *objects;    /* of struct object_record; likewise */
    GPtrArray *trackings;  /* those whose diagnostics or open calls it comes from; likewise */
    uint64_t record_bytes; /* Memcheck's, where the finding's tally has the objects' sizes */
    bool crashed;          /* a crash followed from the fault */
};

/* The references to objects that are still alive. */
struct references {
    GPtrArray *retains;          /* of struct frame */
    GPtrArray *unmatched;        /* those of them that no release balances */
    GPtrArray *unmatched_stacks; /* of struct stack: theirs */
    GPtrArray *handed_on;        /* of struct stack: copies' retains that stand for the creation */
    bool doubtful;               /* only some of those are unmatched, and nothing tells which */
    bool creation_unmatched;
    bool has_copy;  /* one of them is a line that copies the C++ object which retains */
    bool uncounted; /* a run of version 1 does not say how often each was called */
};

struct references references_new(void);
void references_clear(struct references *references);

/* Whether the creation's reference may be one that is left over. */
bool references_blame_creation(const struct references *references);

/* The first unmatched retain, if retains are surely the whole fault; or else NULL. */
const struct frame *references_sure_retain(const struct references *references);

/* The driver memory that a finding keeps alive. */
struct held_memory {
    struct tally tally;
    const char *vendor;
    GPtrArray *sites; /* of struct frame: the other lines under which it was allocated */
};

/* Of objects that pile up in the course of a run. */
struct growth {
    double per_minute;
    GArray *samples; /* of struct sample */
    bool ended;      /* all were released, and their processes reached their ends */
};

/* Of findings that probably leak or grow for one cause. */
struct cause {
    const void *key; /* the same for all of them, or NULL */
    const char *reason;
    bool follows;               /* from another finding, whose line is the one to fix */
    const struct finding *lead; /* the finding that this one is shown under, or NULL */
};

/* Of a kernel. */
struct argument {
    bool is_known;
    int index;
    const char *name; /* or NULL */
};

/* Where in a kernel's source a fault is. */
struct kernel_line {
    const struct frame *site; /* NULL if that is not known */
    const char *quote;
    const char *extent; /* which work-items did it */
    bool writes;
};

/* What let a finding pass. */
struct waiver {
    bool accepted;           /* by a baseline */
    struct tally before;     /* its size there, if that is known */
    const char *ignore_rule; /* the line of the rule that covers it, or NULL */
};

/* What an older or a newer report has of the finding. */
struct match {
    struct finding *partner; /* on the same line, or NULL */
    bool is_known;           /* the older report has all of it; or the newer still has some */
    bool has_changed;        /* something goes wrong that did not in its partner */
    bool is_doubtful;        /* the older report lists too little to be sure */
    struct tally known;      /* its size in the older report, as far as that tells */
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
    bool of_neighbour; /* it arose in the library of another API than OpenCL */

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
    const struct frame *first_at; /* the line of those calls */
    uint64_t released;            /* how many other objects from the site were */
    struct finding *holder;       /* of a held finding */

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

/* For a kind that has only one name. */
void finding_set_kind(struct finding *finding, enum kind kind);

/* Each takes the stack over. */
void finding_set_stack(struct finding *finding, GArray *stack);
void finding_add_context(struct finding *finding, enum relation relation, const char *text,
                         GArray *stack);

/* The user's own line in the context's stack, or NULL. */
const struct frame *context_site(const struct context *context);

enum relation relation_of_detail(const struct detail *detail);
const char *relation_name(enum relation relation);

/* Says, once, that a crash followed from the fault. */
void finding_add_crash(struct finding *finding, const char *signal);

/* Whether it is the user's to look at under these verdict bits. */
bool finding_selected(const struct finding *finding, unsigned verdicts);

/* Whether it is about blocks or objects, as opposed to an error of Memcheck's. */
bool finding_is_of_memory(const struct finding *finding);

/* The line that a report leads with: a kernel's, a retain that is the whole fault, or the site. */
const struct frame *finding_lead(const struct finding *finding);

/* The text of that line, for g_free(); or NULL. */
char *finding_quote(const struct finding *finding);

/* The most objects or blocks that it has from one stack. */
uint64_t finding_repeats(const struct finding *finding);

/* That of its site, or 0. */
unsigned finding_line(const struct finding *finding);

/* Whether a baseline accepts it, though it was much smaller there. */
bool finding_has_outgrown_baseline(const struct finding *finding);

/* That of the runs which it comes from, or 0 if they differ in it. */
uint64_t finding_settings_key(const struct finding *finding);

/* Worst first, then by place; a total order on content. For g_ptr_array_sort(). */
int finding_order(gconstpointer a, gconstpointer b);

const char *verdict_name(enum verdict verdict);
enum verdict verdict_parse(const char *name); /* VERDICT_COUNT if unknown or NULL */
const char *owner_name(enum owner owner);
const char *change_name(enum change change);

#endif
