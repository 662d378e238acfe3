/* SPDX-License-Identifier: MIT */
/*
 * Has Memcheck look at a call's arguments: that they are defined, and that its host memory is all
 * there. Memcheck cannot see what a device does with them.
 *
 * The check finds a fault quietly, and these repeat the question aloud. Memcheck merges errors
 * whose top four frames agree, so that has to happen in the tracker's outermost frame, where the
 * program's line is among them.
 */
#ifndef VGCL_TRACKER_HOST_ARGUMENTS_H
#define VGCL_TRACKER_HOST_ARGUMENTS_H

#include "tracker/api/call.h"
#include "tracker/api/process.h"
#include "tracker/host/shadow.h"

#include <valgrind/memcheck.h>

/* Once reported, the value counts as defined, so that the driver does not trip over it too. */
__attribute__((always_inline)) static inline void
arguments_report_undefined(const struct call *call)
{
    if (__builtin_expect(call->undefined_size != 0, 0)) {
        VALGRIND_CHECK_MEM_IS_DEFINED(call->undefined, call->undefined_size);
        VALGRIND_MAKE_MEM_DEFINED(call->arguments, call->entry->count * sizeof *call->arguments);
    }
}

/* What Memcheck knew of the first byte past a block of shared memory. */
struct fence {
    unsigned long name;
    bool was_addressable;
    unsigned char bits;
};

/* Between these two, Memcheck knows that such a block has ended at the start of the shortage. */
struct fence arguments_raise_fence(const struct shortage *shortage);
void arguments_lower_fence(const struct shortage *shortage, struct fence fence);

__attribute__((always_inline)) static inline void arguments_report_short(const struct call *call)
{
    if (__builtin_expect(call->shortage.size != 0, 0) && process.under_asan) {
        uintptr_t fault = shadow_find_fault(call->shortage.start, call->shortage.size);
        shadow_report_to_sanitizer(fault ? fault : call->shortage.start, call->stack, 0);
    } else if (__builtin_expect(call->shortage.size != 0, 0)) {
        struct fence fence = arguments_raise_fence(&call->shortage);
        VALGRIND_CHECK_MEM_IS_ADDRESSABLE(call->shortage.start, call->shortage.size);
        arguments_lower_fence(&call->shortage, fence);
    }
}

#endif
