/* SPDX-License-Identifier: MIT */
/* Reads the tracker's logs into object sites, with their stacks symbolised. */
#ifndef VGCL_INPUT_TRACKER_TRACK_LOG_H
#define VGCL_INPUT_TRACKER_TRACK_LOG_H

#include "model/log.h"

/* What the supervisor knows and the logs do not. */
struct track_context {
    uint64_t main_pid;  /* 0 while the program still runs */
    bool main_killed;   /* by a signal */
    GHashTable *series; /* counter name -> GArray of struct sample */
};

/* Reads every tracker log in a directory. One that cannot be read makes the log incomplete. */
void track_log_read(const char *directory, const struct track_context *context, struct log *log);

#endif
