/* SPDX-License-Identifier: MIT */
/* Runs a program under Valgrind, the tracker or both, and leaves a saved run in a directory. */
#ifndef VGCL_LAUNCH_LAUNCH_H
#define VGCL_LAUNCH_LAUNCH_H

#include "owners/rules.h"

/* As in the shell, and as env(1) and timeout(1) use them. */
enum { STATUS_CANNOT_RUN = 125, STATUS_NOT_EXECUTABLE = 126, STATUS_NOT_FOUND = 127 };

struct launch {
    char **argv;
    const char *directory; /* absolute and empty */
    const char *valgrind;  /* NULL to run natively */
    const GPtrArray *valgrind_options;
    struct rules *rules;
    const char
        *kernel_cache; /* a directory that drivers should use instead of their own, or NULL */
    bool track;
    bool trace_children;
    bool watched; /* someone may read the directory while the program runs */
};

struct launch_result {
    int status;           /* the program's, with 128 added to a signal; or one of the above */
    bool valgrind_failed; /* its messages have been printed */
};

/* Returns the status to exit with, and sets *error, if the program or Valgrind cannot be found. */
int launch_check(const struct launch *launch, GError **error);

/*
 * Fails if nothing was run, or the result could not be saved. Signals that would end vgcl stay
 * blocked afterwards, so that the report is written and temporary files are removed.
 */
bool launch_run(const struct launch *launch, struct launch_result *result, GError **error);

#endif
