/* SPDX-License-Identifier: MIT */
/*
 * cgo runs C on the thread's own stack, which ends in runtime.asmcgocall. The Go code that made the
 * call is on the goroutine's stack, in a chain of frame pointers. All of this is for x86-64.
 */
#ifndef VGCL_TRACKER_STACK_GO_H
#define VGCL_TRACKER_STACK_GO_H

#include "tracker/stack/library.h"

/*
 * The offsets, from asmcgocall's stack pointer, of the two words that lead back to the goroutine's
 * stack.
 */
struct go_switch {
    bool found;
    uint8_t goroutine;
    uint8_t depth; /* the word that says how much of the goroutine's stack is in use */
};

/* `found` is false unless `return_address` is the place in asmcgocall to which C returns. */
struct go_switch go_switch_at(const struct library *library, uintptr_t return_address);

/* The part of a goroutine's stack that is still to be walked. */
struct go_stack {
    uintptr_t frame;
    uintptr_t low;
    uintptr_t high;
};

/* `stack_pointer` and `frame_pointer` are the values that the registers had in asmcgocall. */
struct go_stack go_stack_from(struct go_switch at, uintptr_t stack_pointer,
                              uintptr_t frame_pointer);

/* The next return address, or 0 where the chain ends or leaves the goroutine's stack. */
uintptr_t go_stack_next(struct go_stack *stack);

#endif
