/* SPDX-License-Identifier: MIT */
/* The tracker's life in one process. Until the process touches OpenCL it has no log. */
#ifndef VGCL_TRACKER_API_PROCESS_H
#define VGCL_TRACKER_API_PROCESS_H

#include "tracker/base/base.h"

extern INTERNAL struct process_state {
    bool attached; /* it has seen a call since it started, or was forked */
    bool under_valgrind;
    bool under_asan;
    bool shadowed; /* by either, so that freed memory can be told */
    bool guard;
    bool in_flight; /* host memory is watched while a transfer has it */
    unsigned forks; /* between the executable's start and this process */
} process;

/* Whether vgcl asked for tracking. */
bool process_is_tracked(void);

/* Opens the log, if that is still to do. Returns whether it is open. Keeps errno. */
bool process_start(void);

/* The same, for the first call. */
bool process_attach(void);

#endif
