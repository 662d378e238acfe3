/* SPDX-License-Identifier: MIT */
/* The stage that decodes each call into an operation, and shows that to the checks. */
#ifndef VGCL_TRACKER_CORE_OPERATIONS_H
#define VGCL_TRACKER_CORE_OPERATIONS_H

#include "tracker/opencl/stage.h"

extern const struct stage operations_stage;

#endif
