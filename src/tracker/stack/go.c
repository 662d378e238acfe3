/* SPDX-License-Identifier: MIT */
/*
 * A stripped program has no symbol for asmcgocall, and the layout of its frame differs between
 * versions of Go. So the layout is read from the instructions that switch back to the goroutine.
 * Nothing is dereferenced here that those instructions will not dereference themselves.
 */
#include "tracker/stack/go.h"

#include "tracker/stack/frame_rule.h"

#include <string.h>

#define LONGEST_SWITCH 48 /* in bytes of code */

/* Every goroutine's stack starts and ends at a multiple of this. */
#define STACK_ALIGNMENT 2048

#define LOAD_GOROUTINE "\x48\x8b\x7c\x24"      /* mov N(%rsp), %rdi; N follows */
#define LOAD_STACK_TOP "\x48\x8b\x77\x08"      /* mov 8(%rdi), %rsi */
#define SUBTRACT_DEPTH "\x48\x2b\x74\x24"      /* sub N(%rsp), %rsi; N follows */
#define SUBTRACT_DEPTH_AT_0 "\x48\x2b\x34\x24" /* sub (%rsp), %rsi */
#define SWITCH_STACK "\x48\x89\xf4"            /* mov %rsi, %rsp */

struct code_window {
    const uint8_t *at;
    const uint8_t *end;
};

/* Moves past the next occurrence of the instruction. Fails unless a byte is left after it. */
static bool pass(struct code_window *code, const char *instruction)
{
    size_t size = strlen(instruction);
    const uint8_t *found = memmem(code->at, (size_t)(code->end - code->at), instruction, size);

    if (!found || found + size == code->end)
        return false;
    code->at = found + size;
    return true;
}

struct go_switch go_switch_at(const struct library *library, uintptr_t return_address)
{
    struct code_window code = {as_pointer(return_address),
                               as_pointer(return_address + LONGEST_SWITCH)};
    struct go_switch result = {0};

    if (!FRAME_RULES_APPLY || !library_has_data(library, return_address, LONGEST_SWITCH) ||
        !pass(&code, LOAD_GOROUTINE))
        return result;
    result.goroutine = *code.at;
    if (!pass(&code, LOAD_STACK_TOP))
        return result;
    if (pass(&code, SUBTRACT_DEPTH))
        result.depth = *code.at;
    else if (!pass(&code, SUBTRACT_DEPTH_AT_0))
        return result;
    result.found = pass(&code, SWITCH_STACK);
    return result;
}

static uintptr_t word_at(uintptr_t address)
{
    return *(const uintptr_t *)as_pointer(address);
}

struct go_stack go_stack_from(struct go_switch at, uintptr_t stack_pointer, uintptr_t frame_pointer)
{
    uintptr_t high = word_at(word_at(stack_pointer + at.goroutine) + sizeof(uintptr_t));
    uintptr_t low = high - word_at(stack_pointer + at.depth);

    /* A callback into Go may have moved the stack since C saved the frame pointer. */
    return (struct go_stack){low + (frame_pointer - low) % STACK_ALIGNMENT, low, high};
}

uintptr_t go_stack_next(struct go_stack *stack)
{
    uintptr_t frame = stack->frame;

    if (frame < stack->low || frame > stack->high - 2 * sizeof(uintptr_t) ||
        frame % sizeof(uintptr_t))
        return 0;
    stack->low = frame + 2 * sizeof(uintptr_t);
    stack->frame = word_at(frame);
    return word_at(frame + sizeof(uintptr_t));
}
