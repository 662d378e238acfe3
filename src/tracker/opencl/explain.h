/* SPDX-License-Identifier: MIT */
/* Says what was wrong with a call that has failed, as far as the tracker's state shows it. */
#ifndef VGCL_TRACKER_OPENCL_EXPLAIN_H
#define VGCL_TRACKER_OPENCL_EXPLAIN_H

#include "tracker/opencl/call.h"

/* A text, or 0. It may ask the driver, so the caller holds no lock. */
log_id explain_failure(const struct call *call);

#endif
