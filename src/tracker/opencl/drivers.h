/* SPDX-License-Identifier: MIT */
/* Logs which driver created each context, so that vgcl recognises a driver that no rule names. */
#ifndef VGCL_TRACKER_OPENCL_DRIVERS_H
#define VGCL_TRACKER_OPENCL_DRIVERS_H

#include <stdbool.h>

/* Whether a driver in use never runs a callback that is set after its event has completed. */
bool drivers_drop_late_callbacks(void);

#endif
