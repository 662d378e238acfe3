/* SPDX-License-Identifier: MIT */
/*
 * Has Memcheck or AddressSanitizer report what a check has found quietly.
 *
 * Memcheck merges errors whose top four frames agree. So a complaint about a call's arguments is
 * made in the tracker's outermost frame, where the program's line is among those four.
 */
#ifndef VGCL_TRACKER_SHADOW_REPORT_H
#define VGCL_TRACKER_SHADOW_REPORT_H

#include "tracker/base/mode.h"
#include "tracker/shadow/sanitizer.h"
#include "tracker/state/operation.h"

#include <valgrind/memcheck.h>

/* Once reported, the value counts as defined, so that the driver does not trip over it too. */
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

/* Between these two, Memcheck knows that such a block has ended at the start of the shortage. */
struct boundary report_raise_boundary(const struct shortage *shortage);
void report_lower_boundary(const struct shortage *shortage, struct boundary boundary);

__attribute__((always_inline)) static inline void report_shortage(const struct operation *operation)
{
    const struct shortage *shortage = &operation->complaints.shortage;

    if (__builtin_expect(shortage->size != 0, 0) && mode.under_asan) {
        uintptr_t fault = sanitizer_find_fault(range_at(shortage->start, shortage->size));
        sanitizer_report(fault ? fault : shortage->start, operation->stack, 0);
    } else if (__builtin_expect(shortage->size != 0, 0)) {
        struct boundary boundary = report_raise_boundary(shortage);
        VALGRIND_CHECK_MEM_IS_ADDRESSABLE(shortage->start, shortage->size);
        report_lower_boundary(shortage, boundary);
    }
}

/* Counts that memory has gone, and has the tool say what became of it. The caller is quiet. */
void report_gone(struct track_subject subject, uint64_t call, uint64_t address);

#endif
