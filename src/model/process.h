/* SPDX-License-Identifier: MIT */
/*
 * A process, from its start or its exec to its end or its next exec: which tools watched it, what
 * they could see, and how it ended. Strings are interned, and may be NULL where nothing tells.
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

/* Arrays by kind of leak are in the order of the bits of enum leak_kind. */
#define LEAK_KIND_COUNT 4

/* What Memcheck's or a sanitizer's log of a process shows, besides its records. */
struct memcheck_log {
    const char *file; /* NULL if there is no such log */
    uint64_t last_line;
    const char *version;
    unsigned callers;  /* --num-callers; 0 if the log does not say */
    bool reached_exit; /* its last leak check began */
    bool finished;     /* the log runs to its end */
    bool crashed;      /* a record shows the signal that ended it */
    bool by_sanitizer;
    bool aborted; /* by the sanitizer, at an error */
    bool lists_indirect_losses;
    bool may_have_suppressed; /* by its summary or its options */
    bool names_suppressions;  /* those that it applied */
    bool hides_losses;        /* its options keep definite ones from being listed or counted */
    bool diverts_losses;      /* to a file of their own */
    bool origins;             /* they were tracked, as its options or its records show */

    /* Messages of UndefinedBehaviorSanitizer, which are counted and not judged. */
    uint64_t undefined_count;
    const char *first_undefined; /* its place in the source */

    /* What its summaries count and no record lists. */
    uint64_t unlisted_blocks[LEAK_KIND_COUNT];
    uint64_t unlisted_errors;
    uint64_t errors_before_exit; /* which its forks count too */
};

struct process {
    const struct run *run; /* NULL for a log that is of no saved run */
    uint64_t pid;
    uint64_t parent_pid;
    const struct process *parent; /* if that is in the input */
    const char *command;
    const char *executed; /* the program that it went on to, if the tracker saw that */
    bool forked;          /* and did not exec, so it began with a copy of its parent's heap */

    enum ending ending;
    int status;
    const char *signal;

    struct memcheck_log memcheck;
    const struct tracking *tracking; /* NULL if the tracker had nothing to say of it */

    /* Readers note the gaps that they see. Triage adds the rest, and these two flags. */
    struct coverage host_memory;
    struct coverage objects;
    bool uses_opencl;
    bool is_tool; /* a program without OpenCL that is not the user's, but that theirs started */
};

/* The result is for g_free(). */
struct process *process_new(const struct run *run, uint64_t pid);

/* Whether it is the one that `vgcl run` started or, in a plain log, has no known parent. */
bool process_is_main(const struct process *process);

/* Whether a sanitizer is known to have watched it. */
bool process_is_sanitized(const struct process *process);

/* Whether it was ended from outside or crashed, so that what it still held is no leak. */
bool process_was_stopped(const struct process *process);

/* Whether the tracker vouches that no object whose memory it has was left alive. */
bool process_released_all(const struct process *process);

/*
 * Whether any object of its run may have memory in it, rather than only its own. A fork has its
 * ancestors' objects too, and the logs do not always show who those are.
 */
bool process_shares_runs_objects(const struct process *process);

/* The same for any two processes of which triage would judge one record alike. */
uint64_t process_circumstances(const struct process *process);

/* A total order on content, for g_ptr_array_sort(). */
int process_order(gconstpointer a, gconstpointer b);

/* Whether a signal, such as "SIGSEGV", comes from a fault rather than from a request to stop. */
bool signal_is_crash(const char *name);

/* ending_parse() gives ENDING_COUNT for an unknown name. */
const char *ending_name(enum ending ending);
enum ending ending_parse(const char *name);

/* Some processes. Lists share their tails, so records that go together cost one list. */
struct process_list {
    struct process *process;
    const struct process_list *rest;
    unsigned position; /* of the process among all that have lists; it falls along a list */
};

/* Whether some process is in both. */
bool process_lists_meet(const struct process_list *a, const struct process_list *b);

#endif
