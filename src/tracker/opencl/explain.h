/* SPDX-License-Identifier: MIT */
/* Says what was wrong with a call that has failed, as far as the tracker's state shows it. */
#ifndef VGCL_TRACKER_OPENCL_EXPLAIN_H
#define VGCL_TRACKER_OPENCL_EXPLAIN_H

#include "tracker/opencl/call.h"

/*
 * Returns the explanation as a text in the log, or 0 if there is none. May query the driver, so the
 * caller must hold no lock.
 */
log_id explain_failure(const struct call *call);

#endif
