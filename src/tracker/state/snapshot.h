/* SPDX-License-Identifier: MIT */
/* Which bytes of some range had been written at one moment. None of this needs the store's lock. */
#ifndef VGCL_TRACKER_STATE_SNAPSHOT_H
#define VGCL_TRACKER_STATE_SNAPSHOT_H

#include "tracker/state/ranges.h"

/* Zeroed, it says nothing. */
struct snapshot {
    unsigned char *bytes; /* from memory_map(): 1 for each that had been written, or else 0 */
    struct range range;
};

/* After a device has filled it, which Memcheck may not have seen. */
void snapshot_arrive(const struct snapshot *snapshot);

/* The first bytes in a row within the part that were written, or that were not. */
struct range snapshot_first_run(const struct snapshot *snapshot, struct range part,
                                bool is_written);

void snapshot_clear(struct snapshot *snapshot);

#endif
