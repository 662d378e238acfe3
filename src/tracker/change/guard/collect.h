/* SPDX-License-Identifier: MIT */
/*
 * Notices when inspections have ended, and settles them. It polls during the program's own calls,
 * and uses the driver's callbacks only if it must. An exiting process waits a few seconds for
 * pending inspections.
 */
#ifndef VGCL_TRACKER_CHANGE_GUARD_COLLECT_H
#define VGCL_TRACKER_CHANGE_GUARD_COLLECT_H

#include "tracker/change/guard/inspection.h"

/* Call this for each inspection that has started. */
void collect_expect(const struct inspection *inspection);

/*
 * Sleeps briefly if the device is far behind. Call it after a launch with a latch (see latch.h),
 * since the driver does not throttle such launches.
 */
void collect_catch_up(const struct call *call);

/* Call these before and after each OpenCL call. */
void collect_before(const struct call *call);
void collect_after(const struct call *call);

#endif
