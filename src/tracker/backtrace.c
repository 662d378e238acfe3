/* SPDX-License-Identifier: MIT */
#include "tracker/backtrace.h"

#include <unwind.h>

/* The linker defines these at the two ends of this library's code. */
extern const char __ehdr_start[] __attribute__((visibility("hidden"))); /* NOLINT */
extern const char __etext[] __attribute__((visibility("hidden")));      /* NOLINT */

struct walk {
    uintptr_t *pcs;
    unsigned depth;
};

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *data)
{
    struct walk *walk = data;
    uintptr_t pc = _Unwind_GetIP(context);

    if (pc && (walk->depth || pc < (uintptr_t)__ehdr_start || pc > (uintptr_t)__etext))
        walk->pcs[walk->depth++] = pc - 1;
    return walk->depth < TRACK_MAX_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

unsigned backtrace_take(uintptr_t *pcs)
{
    struct walk walk = {pcs, 0};
    _Unwind_Backtrace(visit, &walk);
    return walk.depth;
}
