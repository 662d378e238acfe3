/* SPDX-License-Identifier: MIT */
/*
 * Notices that inspections have ended. That is done in the program's own calls, and in the
 * driver's callbacks only if it must be. An exiting process waits a few seconds.
 */
#ifndef VGCL_TRACKER_CHANGE_GUARD_COLLECT_H
#define VGCL_TRACKER_CHANGE_GUARD_COLLECT_H

#include "tracker/change/guard/inspection.h"

/* For each inspection that has started. */
void collect_expect(const struct inspection *inspection);

/* After a launch with a latch, which no driver slows down: naps if the device is far behind. */
void collect_catch_up(const struct call *call);

/* Around each call. */
void collect_before(const struct call *call);
void collect_after(const struct call *call);

#endif
