/* SPDX-License-Identifier: MIT */
/* Logs the order check's faults, each of which involves a pair of calls, and its misses. */
#ifndef VGCL_TRACKER_CHECKS_PAIRS_H
#define VGCL_TRACKER_CHECKS_PAIRS_H

#include "tracker/state/memory.h"

/* One of the two calls. */
struct party {
    const struct touch *touch;
    const struct command *command; /* or NULL */
    bool is_map;                   /* the party is a region that is still mapped */
};

struct pair {
    enum track_measure measure;
    struct party own; /* the call to fix */
    struct party other;
    const struct allocation *allocation; /* NULL for the host's own memory */
    /* The bytes that both calls touch: offsets in `allocation`, or else host addresses. */
    struct range bytes;
    log_id cause;
};

/* Counts one occurrence of the fault in the log, and returns its counter. */
log_id pair_count(const struct pair *pair);

void pair_miss(log_id stack, const char *cause);

#endif
