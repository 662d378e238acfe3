/* SPDX-License-Identifier: MIT */
/*
 * How to get from a function's frame to its caller's, reduced from the DWARF call frame information
 * so that a step costs two loads. A rule is exact, even where a frame's size varies.
 */
#ifndef VGCL_TRACKER_STACK_FRAME_RULE_H
#define VGCL_TRACKER_STACK_FRAME_RULE_H

#include "tracker/base/base.h"

enum frame_kind {
    FRAME_OUTERMOST, /* also a frame that has no unwinding information */
    FRAME_FROM_STACK_POINTER,
    FRAME_FROM_FRAME_POINTER,
    FRAME_COMPLEX, /* only the compiler's unwinder can step over it */
};

struct frame_rule {
    enum frame_kind kind;
    int32_t top; /* the offset from the kind's register to the caller's stack pointer */
    int32_t saved_frame_pointer; /* its offset from the top; 0 if the register is unchanged */
};

/* A larger frame means that the registers did not come from a call. */
#define LARGEST_FRAME (1U << 30)

/* Rules are for x86-64. On other processors every frame is complex. */
#if defined(__x86_64__) && defined(__LP64__)
#define FRAME_RULES_APPLY true
#else
#define FRAME_RULES_APPLY false
#endif

/* The rule that is in force at this instruction. */
struct frame_rule frame_rule_at(uintptr_t address);

#endif
