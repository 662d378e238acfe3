/* SPDX-License-Identifier: MIT */
/*
 * Has Memcheck look at the host memory of a transfer. It cannot see a device's copy, and cannot
 * name the block when a CPU's copy starts far beyond it.
 *
 * This is no struct check because Memcheck merges errors whose top four frames agree. It has to run
 * in the tracker's outermost frames, so that the program's line is among those.
 */
#ifndef VGCL_TRACKER_CHECKS_HOST_MEMORY_H
#define VGCL_TRACKER_CHECKS_HOST_MEMORY_H

#include "tracker/api/call.h"
#include "tracker/api/process.h"

#include <valgrind/memcheck.h>

/* `roles` is the call's, as a constant, so that most calls get no code. */
__attribute__((always_inline)) static inline void host_memory_check(const struct call *call,
                                                                    uint32_t roles)
{
    enum role role = roles & ROLE_BIT(ROLE_HOST_SOURCE) ? ROLE_HOST_SOURCE : ROLE_HOST_DESTINATION;

    if ((roles & ROLE_BIT(role)) && (roles & ROLE_BIT(ROLE_SIZE)) && process.under_valgrind &&
        call->succeeded && call_argument(call, role))
        VALGRIND_CHECK_MEM_IS_ADDRESSABLE(call_argument(call, role),
                                          call_argument(call, ROLE_SIZE));
}

#endif
