/* SPDX-License-Identifier: MIT */
/*
 * Makes Memcheck or AddressSanitizer report an error that a check found while reports were off.
 *
 * Memcheck merges errors whose top four frames agree. So an error in a call's arguments is raised
 * in the tracker's outermost frame, where the program's call site is among those four.
 */
#ifndef VGCL_TRACKER_SHADOW_REPORT_H
#define VGCL_TRACKER_SHADOW_REPORT_H

#include "tracker/base/mode.h"
#include "tracker/shadow/sanitizer.h"
#include "tracker/state/operation.h"

#include <valgrind/memcheck.h>

/*
 * Reports uninitialised input. The call's arguments then count as defined, so that the driver's use
 * of them is not reported again.
 */
__attribute__((always_inline)) static inline void
report_undefined(const struct operation *operation)
{
    const struct complaints *complaints = &operation->complaints;

    if (__builtin_expect(complaints->undefined_size != 0, 0)) {
        VALGRIND_CHECK_MEM_IS_DEFINED(complaints->undefined, complaints->undefined_size);
        VALGRIND_MAKE_MEM_DEFINED(operation->values, operation->values_size);
    }
}

/* What Memcheck knew of the first byte past a block of shared memory. */
struct boundary {
    unsigned long name;
    bool was_addressable;
    unsigned char bits;
};

/*
 * Between these two calls, Memcheck treats the first byte past a shared block as unaddressable.
 * That byte is the start of the overrun.
 */
struct boundary report_raise_boundary(const struct host_overrun *overrun);
void report_lower_boundary(const struct host_overrun *overrun, struct boundary boundary);

/* Reports that host memory given to the call is too short. */
__attribute__((always_inline)) static inline void
report_host_overrun(const struct operation *operation)
{
    const struct host_overrun *overrun = &operation->complaints.overrun;

    if (__builtin_expect(overrun->size != 0, 0) && mode.under_asan) {
        uintptr_t fault = sanitizer_find_fault(range_at(overrun->start, overrun->size));
        sanitizer_report(fault ? fault : overrun->start, operation->stack, 0);
    } else if (__builtin_expect(overrun->size != 0, 0)) {
        struct boundary boundary = report_raise_boundary(overrun);
        VALGRIND_CHECK_MEM_IS_ADDRESSABLE(overrun->start, overrun->size);
        report_lower_boundary(overrun, boundary);
    }
}

/*
 * Counts a fault of memory that was freed while in use, and makes Memcheck or AddressSanitizer
 * describe the address. The caller has turned Memcheck's reports off with mode_set_quiet().
 */
void report_gone(struct track_subject subject, uint64_t call, uint64_t address);

#endif
