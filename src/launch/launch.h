/* SPDX-License-Identifier: MIT */
/* Runs a program under Valgrind, the tracker or both, and leaves a saved run in a directory. */
#ifndef VGCL_LAUNCH_LAUNCH_H
#define VGCL_LAUNCH_LAUNCH_H

#include "model/run.h"
#include "owners/rules.h"

#include <jansson.h>

/* As in the shell, and as env(1) and timeout(1) use them. */
enum { STATUS_CANNOT_RUN = 125, STATUS_NOT_EXECUTABLE = 126, STATUS_NOT_FOUND = 127 };

/* The depth of Memcheck's stacks. Intel's compiler alone is over 50 deep. */
#define LAUNCH_CALLERS 100

enum backend_id { BACKEND_VALGRIND, BACKEND_NATIVE, BACKEND_SANITIZER };

/*
 * Triages a run in progress, in a fork of vgcl. Returns a new array of the user's faults in one
 * process, or NULL with *error set. Each fault has a `key` that is stable throughout the run, a
 * `text`, and `places`: the user's frames, the site first, each with a `function`, a `file` and a
 * `line`.
 */
typedef json_t *fault_lister(void *data, const char *directory, uint64_t pid, GError **error);

struct launch {
    char **argv;
    enum backend_id backend;
    const char *valgrind;                /* launch_check() makes it a path */
    const char *const *valgrind_options; /* NULL-terminated */
    struct rules *rules;
    const char *kernel_cache; /* a directory that drivers should use instead of theirs, or NULL */
    uint64_t wait_seconds;    /* for children that outlive the program */
    struct check_choices checks;
    unsigned named_checks; /* as in struct run */
    bool track;
    bool origins;
    bool trace_children;
    bool quiet;   /* do not tell the terminal that it is still running */
    bool watched; /* someone may read the directory while the program runs */

    /* For running under gdb, which needs the tracker. */
    fault_lister *list_faults; /* NULL for a run without gdb */
    void *list_faults_data;
    const char *gdb; /* launch_check() sets these two paths */
    const char *vgdb;
};

struct launch_result {
    int status; /* the program's exit status, 128 plus its signal, or one of STATUS_* */
    int signal; /* the signal that ended the program, or 0 */
};

/* Finds the program and the tools. Returns 0, or else the status to exit with and sets *error. */
int launch_check(struct launch *launch, GError **error);

/* Whether the program is a script or a shell, so that its children are what should be checked. */
bool launch_is_script(const struct launch *launch);

/*
 * Runs the program, fills in `run`, and saves it in run->directory, which must be absolute and hold
 * no run yet. Fails if nothing was run, or the result could not be saved.
 */
bool launch_run(const struct launch *launch, struct run *run, struct launch_result *result,
                GError **error);

#endif
