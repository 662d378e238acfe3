/* SPDX-License-Identifier: MIT */
/* Logs the order check's faults, each of which lies between two calls, and its misses. */
#ifndef VGCL_TRACKER_CHECKS_PAIRS_H
#define VGCL_TRACKER_CHECKS_PAIRS_H

#include "tracker/state/memory.h"

struct party {
    const struct touch *touch;
    const struct command *command; /* or NULL */
    bool is_map;                   /* that is still open */
};

struct pair {
    enum track_measure measure;
    struct party own; /* the call to mend */
    struct party other;
    const struct allocation *allocation; /* NULL for the host's own memory */
    struct range bytes;                  /* in that */
    log_id cause;
};

/* Returns the counter. */
log_id pair_count(const struct pair *pair);

void pair_miss(log_id stack, const char *cause);

#endif
