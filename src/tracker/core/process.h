/* SPDX-License-Identifier: MIT */
/* The tracker's life in one process. Until the process touches OpenCL it has no log. */
#ifndef VGCL_TRACKER_CORE_PROCESS_H
#define VGCL_TRACKER_CORE_PROCESS_H

#include "tracker/base/mode.h"

/* Whether vgcl asked for tracking. */
bool process_is_tracked(void);

/* Opens the log, if that is still to do. Returns whether it is open. Keeps errno. */
bool process_start(void);

/* The same, for the first call. */
bool process_attach(void);

#endif
