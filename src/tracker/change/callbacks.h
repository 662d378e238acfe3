/* SPDX-License-Identifier: MIT */
/* The stage that stands between the driver and the program's callbacks. */
#ifndef VGCL_TRACKER_CHANGE_CALLBACKS_H
#define VGCL_TRACKER_CHANGE_CALLBACKS_H

#include "tracker/opencl/stage.h"

extern const struct stage callbacks_stage;

#endif
