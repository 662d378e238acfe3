/* SPDX-License-Identifier: MIT */
/* How this process runs, and what it is checked for. core/process.c sets these facts. */
#ifndef VGCL_TRACKER_BASE_MODE_H
#define VGCL_TRACKER_BASE_MODE_H

#include "tracker/base/base.h"
#include "tracker/log_format.h"

extern INTERNAL struct mode {
    bool attached; /* the process has made a call since it started, or was forked */
    bool under_valgrind;
    bool under_asan;
    bool shadowed;    /* by either, so that freed memory can be told */
    bool is_debugged; /* gdb has attached, as core/debug.c has found */
    bool has_model;   /* some check needs the state of commands and memory */
    bool is_lean;     /* no check that is on looks at every call, or changes any */
    bool is_guarded;  /* buffers have margins, if only for kernels that cannot be rewritten */
    bool has_read_unwritten; /* a kernel has, as change/twins/ has found and reported */
    unsigned checks;         /* the bits of those that are on */
    unsigned chosen;         /* of those, the ones that the user turned on */
    unsigned forks;          /* between the executable's start and this process */
} mode;

static inline bool mode_has(enum check check)
{
    return mode.checks & CHECK_BIT(check);
}

/* Whether rewritten kernels have shadows. */
static inline bool mode_has_kernel_shadows(void)
{
    return mode.checks & CHECKS_WITH_SHADOWS;
}

/*
 * Keeps Memcheck from reporting the program's mistakes in the tracker's code: those are for the
 * driver to trip over. Each way into that code sets this, and it nests.
 */
void mode_set_memcheck_quiet(bool quiet);

static inline void mode_set_quiet(bool quiet)
{
    if (mode.under_valgrind)
        mode_set_memcheck_quiet(quiet);
}

#endif
