/* SPDX-License-Identifier: MIT */
/* The stage that wraps the program's callbacks, so that the tracker sees them run. */
#ifndef VGCL_TRACKER_CHANGE_CALLBACKS_H
#define VGCL_TRACKER_CHANGE_CALLBACKS_H

#include "tracker/opencl/stage.h"

extern const struct stage callbacks_stage;

#endif
