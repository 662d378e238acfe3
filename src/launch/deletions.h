/* SPDX-License-Identifier: MIT */
/* Detects logs that are deleted during a run, which would otherwise hide their processes. */
#ifndef VGCL_LAUNCH_DELETIONS_H
#define VGCL_LAUNCH_DELETIONS_H

#include "model/run.h"

struct deletions {
    int fd; /* for the caller to close, or -1 */
    int watch;
};

/* Warns if the directory cannot be watched. */
struct deletions deletions_watch(const char *directory);

/*
 * Ends the watch. For each deleted log, adds a process with a coverage gap to run->witnessed. Close
 * `fd` later: straight after this call, close() would block for some milliseconds.
 */
void deletions_note(const struct deletions *deletions, struct run *run);

#endif
