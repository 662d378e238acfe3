/* SPDX-License-Identifier: MIT */
/* Starts the program, and supervises it and its children until they have ended. */
#ifndef VGCL_LAUNCH_SUPERVISE_H
#define VGCL_LAUNCH_SUPERVISE_H

#include "launch/alarm.h"
#include "launch/backend.h"
#include "launch/debugger.h"
#include "launch/deletions.h"
#include "launch/rewriter.h"

struct supervision {
    const struct launch *launch;
    const struct backend *backend;
    struct run *run;
    struct alarm alarm;
    struct deletions deletions;
    struct rewriter rewriter;
    struct debugger *debugger; /* or NULL */
    int backend_fd;            /* or -1 */
    int wait_status;
    int interruption; /* the signal that ended the wait for children, or 0 */
    bool was_quit;    /* the program was killed because gdb ended */
};

/*
 * Runs the program. Sets the run's pid and samples, and adds the processes that outlive the program
 * to run->witnessed. Returns 0, or the errno that kept the program from starting.
 */
int supervise(struct supervision *supervision, char **argv, char **environment);

#endif
