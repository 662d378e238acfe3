/* SPDX-License-Identifier: MIT */
/* Notices logs that are deleted during a run. A process whose logs are gone leaves no other trace.
 */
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
 * Ends the watch, and adds a witnessed process with a gap to the run for each deleted log. Closing
 * the descriptor straight after this would wait some milliseconds for the kernel.
 */
void deletions_note(const struct deletions *deletions, struct run *run);

#endif
