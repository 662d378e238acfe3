/* SPDX-License-Identifier: MIT */
/* Turns what an inspection found into the log's counters. */
#ifndef VGCL_TRACKER_GUARD_VERDICT_H
#define VGCL_TRACKER_GUARD_VERDICT_H

#include "tracker/guard/inspection.h"

/* Every subject has its `reach`. The caller holds the store's lock. */
void verdict_log(const struct inspection *inspection);

#endif
