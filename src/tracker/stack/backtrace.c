/* SPDX-License-Identifier: MIT */
/*
 * This code runs inside malloc(), whose caller may hold any lock, even the dynamic linker's. So it
 * never waits for a lock, and keeps its own cache of rules instead of using code.h's.
 */
#include "tracker/stack/backtrace.h"

#include "tracker/base/index.h"
#include "tracker/base/lock.h"
#include "tracker/stack/frame_rule.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unwind.h>

/* glibc defines this macro with _dl_find_object(), which takes no lock. */
#if FRAME_RULES_APPLY && defined(DLFO_EH_SEGMENT_TYPE)

#define MOST_FRAMES 256 /* the deepest stack that a sanitizer records */

static struct index rules;
static struct quick_lock adding;

static _Unwind_Trace_Fn sanitizers_visitor;
static PER_THREAD bool probing;

struct mapping {
    uintptr_t start;
    uintptr_t size;
    uint64_t key; /* differs for a library that is loaded where another was */
};

union stored_rule {
    struct {
        int32_t top;
        int16_t saved_frame_pointer;
        uint8_t kind;
        bool is_set;
    };
    uintptr_t word;
};

static bool find_mapping(uintptr_t address, struct mapping *mapping)
{
    struct dl_find_object found;

    if (_dl_find_object(as_pointer(address), &found) != 0)
        return false;
    mapping->start = (uintptr_t)found.dlfo_map_start;
    mapping->size = (uintptr_t)found.dlfo_map_end - mapping->start;
    mapping->key = key_add(key_of((uintptr_t)found.dlfo_link_map), (uintptr_t)found.dlfo_eh_frame);
    return true;
}

static union stored_rule learn_rule(uintptr_t address, uint64_t key)
{
    struct frame_rule rule = frame_rule_at(address);
    union stored_rule stored = {
        {rule.top, (int16_t)rule.saved_frame_pointer, (uint8_t)rule.kind, true}};

    if (stored.saved_frame_pointer != rule.saved_frame_pointer)
        stored.kind = FRAME_COMPLEX;
    if (quick_lock_try(&adding)) {
        index_set(&rules, key, stored.word);
        quick_unlock(&adding);
    }
    return stored;
}

/* `mapping` caches the previous frame's mapping, and is updated to this frame's. */
static union stored_rule rule_at(uintptr_t address, struct mapping *mapping)
{
    /* Generated code can be replaced without notice. */
    if (address - mapping->start >= mapping->size && !find_mapping(address, mapping))
        return (union stored_rule){.kind = FRAME_COMPLEX};
    uint64_t key = key_add(mapping->key, address);
    union stored_rule rule = {.word = index_find(&rules, key)};
    return rule.is_set ? rule : learn_rule(address, key);
}

/* Stores the return addresses from `frame` outwards. Returns 0 if a frame has no simple rule. */
static size_t collect(const uintptr_t *frame, uintptr_t addresses[MOST_FRAMES])
{
    const uintptr_t *saved_frame_pointer = frame;
    const uintptr_t *stack_pointer = frame + 2;
    struct mapping mapping = {0};
    size_t depth = 0;

    while (depth < MOST_FRAMES && (addresses[depth] = stack_pointer[-1])) {
        union stored_rule rule = rule_at(addresses[depth++] - 1, &mapping);
        if (rule.kind == FRAME_OUTERMOST)
            break;
        if (rule.kind == FRAME_COMPLEX)
            return 0;

        uintptr_t top =
            rule.kind == FRAME_FROM_STACK_POINTER ? (uintptr_t)stack_pointer : *saved_frame_pointer;
        top += (uintptr_t)(intptr_t)rule.top;
        if (top - (uintptr_t)stack_pointer - 1 > LARGEST_FRAME)
            return 0;
        if (rule.saved_frame_pointer)
            saved_frame_pointer = as_pointer(top + (uintptr_t)(intptr_t)rule.saved_frame_pointer);
        stack_pointer = as_pointer(top);
    }
    return depth;
}

/*
 * The sanitizer asks a context only for its instruction address, so the address can be encoded in a
 * fake pointer. A fake is odd, whereas libgcc's real contexts are aligned.
 */
static struct _Unwind_Context *context_for(uintptr_t address)
{
    return as_pointer(address << 1 | 1);
}

static _Unwind_Ptr get_address(struct _Unwind_Context *context)
{
    return (uintptr_t)context & 1 ? (uintptr_t)context >> 1 : _Unwind_GetIP(context);
}

static _Unwind_Reason_Code trace(_Unwind_Trace_Fn visit, void *data)
{
    uintptr_t addresses[MOST_FRAMES];

    if (probing)
        sanitizers_visitor = visit;
    size_t depth = visit == sanitizers_visitor ? collect(__builtin_frame_address(0), addresses) : 0;
    if (!depth)
        return _Unwind_Backtrace(visit, data);
    for (size_t i = 0; i < depth; i++)
        if (visit(context_for(addresses[i]), data) != _URC_NO_REASON)
            break;
    return _URC_END_OF_STACK;
}

void backtrace_speed_up(const struct library *runtime)
{
    void (*volatile release)(void *) = free;

    if (!library_redirect(runtime, "_Unwind_GetIP", (uintptr_t)get_address) ||
        !library_redirect(runtime, "_Unwind_Backtrace", (uintptr_t)trace))
        return;
    /* The sanitizer unwinds even for free(NULL), which reveals its own visitor function. */
    probing = true;
    release(NULL);
    probing = false;
}

#else

void backtrace_speed_up(const struct library *runtime)
{
    (void)runtime;
}

#endif
