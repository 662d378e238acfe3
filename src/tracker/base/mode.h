/* SPDX-License-Identifier: MIT */
/* How this process runs, and what it is checked for. core/process.c sets these facts. */
#ifndef VGCL_TRACKER_BASE_MODE_H
#define VGCL_TRACKER_BASE_MODE_H

#include "tracker/base/base.h"
#include "tracker/log_format.h"

extern INTERNAL struct mode {
    bool attached; /* the process has made an OpenCL call since it started, or was forked */
    bool under_valgrind;
    bool under_asan;
    bool shadowed;    /* under Valgrind or ASan, whose shadow memory shows what has been freed */
    bool is_debugged; /* gdb has attached; core/debug.c sets this */
    bool has_model;   /* some check needs the state of commands and memory */
    bool is_lean;     /* only objects, order or calls are on, so some calls are not decoded */
    bool is_guarded;  /* buffers have margins, if only for kernels that cannot be rewritten */
    bool has_read_unwritten; /* change/twins/ has reported a kernel's read of unwritten memory */
    unsigned checks;         /* the CHECK_BIT() of each enabled check */
    unsigned chosen;         /* the checks that the user turned on explicitly */
    unsigned forks;          /* the number of forks between the last exec and this process */
} mode;

static inline bool mode_has(enum check check)
{
    return mode.checks & CHECK_BIT(check);
}

/* Whether rewritten kernels keep shadow memory, for the unwritten or race check. */
static inline bool mode_has_kernel_shadows(void)
{
    return mode.checks & CHECKS_WITH_SHADOWS;
}

/*
 * Turns Memcheck's error reports off ("quiet") or back on for this thread; calls nest. Every entry
 * into the tracker turns them off, so that the program's mistakes are reported where the driver
 * meets them, and not in the tracker's code.
 */
void mode_set_memcheck_quiet(bool quiet);

static inline void mode_set_quiet(bool quiet)
{
    if (mode.under_valgrind)
        mode_set_memcheck_quiet(quiet);
}

#endif
