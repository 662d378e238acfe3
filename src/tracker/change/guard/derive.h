/* SPDX-License-Identifier: MIT */
/* Objects that may be made from a guarded buffer. Each function makes the call, and returns its
 * result. */
#ifndef VGCL_TRACKER_CHANGE_GUARD_DERIVE_H
#define VGCL_TRACKER_CHANGE_GUARD_DERIVE_H

#include "tracker/opencl/driver.h"

uint64_t derive_sub_buffer(const struct request *request);
uint64_t derive_image(const struct request *request);

#endif
