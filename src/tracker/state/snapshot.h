/* SPDX-License-Identifier: MIT */
/* Which bytes of some range had been written at one moment. None of this needs the store's lock. */
#ifndef VGCL_TRACKER_STATE_SNAPSHOT_H
#define VGCL_TRACKER_STATE_SNAPSHOT_H

#include "tracker/state/ranges.h"

/* A zeroed snapshot carries no information. */
struct snapshot {
    unsigned char *bytes; /* from memory_map(): 1 for each byte that had been written, else 0 */
    struct range range;
};

/* Call after a device has filled `bytes`. Tells Memcheck, which may not have seen the writes. */
void snapshot_arrive(const struct snapshot *snapshot);

/* The first run of written bytes within `part`, or of unwritten bytes if `is_written` is false. */
struct range snapshot_first_run(const struct snapshot *snapshot, struct range part,
                                bool is_written);

void snapshot_clear(struct snapshot *snapshot);

#endif
