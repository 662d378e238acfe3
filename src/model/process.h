/* SPDX-License-Identifier: MIT */
/*
 * A process, from its start or its exec to its end or its next exec: which tools watched it, what
 * they could see, and how it ended. Strings are interned, and may be NULL if unknown.
 */
#ifndef VGCL_MODEL_PROCESS_H
#define VGCL_MODEL_PROCESS_H

#include "model/run.h"

enum ending {
    ENDING_UNKNOWN,
    ENDING_EXIT,
    ENDING_SIGNAL,
    ENDING_EXEC,
    ENDING_RUNNING,
    ENDING_COUNT,
};

#define STATUS_UNKNOWN (-1)

/* Arrays indexed by kind of leak follow the order of the bits of enum leak_kind. */
#define LEAK_KIND_COUNT 4

static inline unsigned leak_kind_index(unsigned kind)
{
    return (unsigned)g_bit_nth_lsf(kind, -1) % LEAK_KIND_COUNT;
}

/* What Memcheck's or a sanitizer's log of a process shows, besides its records. */
struct memcheck_log {
    const char *file; /* NULL if there is no such log */
    uint64_t last_line;
    const char *version;
    unsigned callers;  /* --num-callers; 0 if the log does not say */
    bool reached_exit; /* the leak check at exit began */
    bool finished;     /* the log runs to its end */
    bool crashed;      /* a record shows the signal that ended the process */
    bool by_sanitizer;
    bool aborted; /* the sanitizer ended the process at an error */
    bool lists_indirect_losses;
    bool may_have_suppressed; /* the summary or the options show suppressions in use */
    bool names_suppressions;  /* the log names the suppressions that Valgrind applied */
    bool hides_losses;        /* options keep definite losses from being listed or counted */
    bool diverts_losses;      /* losses went to a separate file (--xtree-leak) */
    bool origins;             /* options or records show that origins were tracked */

    /* Messages of UndefinedBehaviorSanitizer, which are counted and not judged. */
    uint64_t undefined_count;
    const char *first_undefined; /* source location of the first such message */

    /* What the log's summaries count, but no record lists. */
    uint64_t unlisted_blocks[LEAK_KIND_COUNT];
    uint64_t unlisted_errors;
    uint64_t errors_before_exit; /* a forked child's summary counts these too */
};

struct process {
    const struct run *run; /* NULL if the log is not part of a saved run */
    uint64_t pid;
    uint64_t parent_pid;
    const struct process *parent; /* NULL unless the parent is in the input */
    const char *command;
    const char *executed; /* the program that it passed to exec, if the tracker saw that */
    bool forked;          /* forked with no exec, so it began with a copy of its parent's heap */

    enum ending ending;
    int status;
    const char *signal;

    struct memcheck_log memcheck;
    const struct tracking *tracking; /* NULL if the tracker has no log of the process */

    /* Readers note the gaps that they see. Triage adds the other gaps, and sets the two flags. */
    struct coverage host_memory;
    struct coverage objects;
    bool uses_opencl;
    bool is_tool; /* started by the user's program, but not the user's; uses no OpenCL */
};

/* The result is for g_free(). */
struct process *process_new(const struct run *run, uint64_t pid);

/* Whether `vgcl run` started the process or, for a plain log, whether it has no known parent. */
bool process_is_main(const struct process *process);

/* Whether the process is known to have run under a sanitizer. */
bool process_is_sanitized(const struct process *process);

/* Whether the process crashed, was killed or still runs, so that what it holds is no leak. */
bool process_was_stopped(const struct process *process);

/*
 * Whether the tracker shows that every object that could have memory in the process was released.
 */
bool process_released_all(const struct process *process);

/*
 * Whether the process may hold memory of any object of its run, not just of its own objects. A fork
 * inherits its ancestors' objects, and the logs do not always show who its ancestors are.
 */
bool process_shares_runs_objects(const struct process *process);

/* Returns a hash that is equal for processes in which triage would judge a record alike. */
uint64_t process_circumstances(const struct process *process);

/* A total order on content, for g_ptr_array_sort(). */
int process_order(gconstpointer a, gconstpointer b);

/* Whether a signal, such as "SIGSEGV", comes from a fault rather than from a request to stop. */
bool signal_is_crash(const char *name);

/* ending_parse() returns ENDING_COUNT for an unknown name. */
const char *ending_name(enum ending ending);
enum ending ending_parse(const char *name);

/* A linked list of processes. Lists share tails, so records of the same processes share a list. */
struct process_list {
    struct process *process;
    const struct process_list *rest;
    unsigned position; /* the process's ordinal; decreases along a list */
};

/* Whether the two lists have a process in common. */
bool process_lists_meet(const struct process_list *a, const struct process_list *b);

#endif
