/* SPDX-License-Identifier: MIT */
/*
 * Unwinding takes microseconds, and a loop makes the same calls again and again. So each unwound
 * stack is remembered as a chain of steps: from this stack pointer and these return addresses, the
 * next return address is found there. A stack that leaves the chain is unwound afresh.
 */
#include "tracker/backtrace.h"

#include "tracker/log_format.h"
#include "tracker/table.h"

#include <stdbool.h>
#include <unwind.h>

#define MOST_STEPS 32768

/* The linker defines these at the two ends of this library's code. */
extern const char __ehdr_start[] __attribute__((visibility("hidden"))); /* NOLINT */
extern const char __etext[] __attribute__((visibility("hidden")));      /* NOLINT */

struct step {
    uint64_t key;
    uint64_t next; /* in words from the walk's base; 0 at the end of the stack */
};

struct walk {
    const uintptr_t *base;
    uintptr_t *pcs;
    unsigned depth;
    uint64_t key;
    bool repeatable;
};

static struct table steps = {.slot_size = sizeof(struct step)};

static struct walk begin(const uintptr_t *base, uintptr_t *pcs)
{
    return (struct walk){base, pcs, 0, table_key(0, (uintptr_t)base), true};
}

static void advance(struct walk *walk, uintptr_t pc)
{
    walk->key = table_key(walk->key, pc);
    if (walk->depth || pc < (uintptr_t)__ehdr_start || pc > (uintptr_t)__etext)
        walk->pcs[walk->depth++] = pc - 1;
}

static bool recall(struct walk *walk)
{
    for (const struct step *step; (step = table_find(&steps, walk->key));) {
        if (!step->next || walk->depth == TRACK_MAX_DEPTH)
            return true;
        advance(walk, walk->base[step->next]);
    }
    return false;
}

static void learn(struct walk *walk, uint64_t next)
{
    struct step *step = walk->repeatable ? table_insert(&steps, walk->key) : NULL;

    if (step)
        step->next = next;
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *data)
{
    struct walk *walk = data;
    uintptr_t pc = _Unwind_GetIP(context);
    uintptr_t slot = _Unwind_GetCFA(context) - sizeof pc;
    uint64_t next = (slot - (uintptr_t)walk->base) / sizeof pc;
    bool above = slot > (uintptr_t)walk->base;

    if (!pc || (!above && !walk->depth))
        return _URC_NO_REASON;
    /* x86 keeps a return address there; signal frames and other processors do not. */
    walk->repeatable = walk->repeatable && above && walk->base[next] == pc;
    learn(walk, next);
    advance(walk, pc);
    return walk->depth < TRACK_MAX_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

__attribute__((noinline)) unsigned backtrace_take(uintptr_t *pcs)
{
    const uintptr_t *base = __builtin_frame_address(0);
    struct walk walk = begin(base, pcs);

    if (recall(&walk))
        return walk.depth;
    if (steps.used > MOST_STEPS)
        table_clear(&steps);
    walk = begin(base, pcs);
    _Unwind_Backtrace(visit, &walk);
    learn(&walk, 0);
    return walk.depth;
}
