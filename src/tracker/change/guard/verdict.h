/* SPDX-License-Identifier: MIT */
/* Turns what an inspection found into the log's counters. */
#ifndef VGCL_TRACKER_CHANGE_GUARD_VERDICT_H
#define VGCL_TRACKER_CHANGE_GUARD_VERDICT_H

#include "tracker/change/guard/inspection.h"

/* Each subject's `reach` must have been set. The caller holds the store's lock. */
void verdict_log(const struct inspection *inspection);

/* Counts one write to a margin, and keeps the greatest distance. */
void verdict_log_write(struct track_subject subject, uint64_t distance);

#endif
