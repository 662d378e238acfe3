/* SPDX-License-Identifier: MIT */
/* The tracker's life in one process. Until the process touches OpenCL it has no log. */
#ifndef VGCL_TRACKER_CORE_PROCESS_H
#define VGCL_TRACKER_CORE_PROCESS_H

#include "tracker/base/mode.h"

/* Whether vgcl asked for tracking. */
bool process_is_tracked(void);

/* Opens the log, if that has not been tried yet. Returns whether it is open. Preserves errno. */
bool process_start(void);

/* Like process_start(), and also records that the process has made its first OpenCL call. */
bool process_attach(void);

#endif
