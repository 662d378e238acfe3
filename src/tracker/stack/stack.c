/* SPDX-License-Identifier: MIT */
#include "tracker/stack/stack.h"

#include "tracker/base/lock.h"
#include "tracker/stack/code.h"

#include <string.h>
#include <unwind.h>

/* A larger frame means that the registers did not come from a call. */
#define LARGEST_FRAME (1U << 30)

struct walk {
    uintptr_t generation;
    enum python_part python; /* the furthest that the stack has led into the interpreter */
    unsigned depth;
    struct {
        struct track_stack head;
        log_id frames[TRACK_MAX_DEPTH];
    } entry;
};

/* Returns NULL where the walk should stop. */
static inline const struct code *visit(struct walk *walk, uintptr_t address)
{
    const struct code *code = code_at(address, &walk->generation);

    if (!code)
        return NULL;
    if (code->python > walk->python)
        walk->python = code->python;
    if (code->python == PYTHON_EVALUATOR)
        return NULL;
    if (code->frame)
        walk->entry.frames[walk->depth++] = code->frame;
    return walk->depth < TRACK_MAX_DEPTH ? code : NULL;
}

/* Returns false if it meets a frame that has no simple rule. */
static bool walk_by_rules(struct walk *walk, const uintptr_t *frame)
{
    uintptr_t frame_pointer = frame[0];
    uintptr_t return_address = frame[1];
    uintptr_t stack_pointer = (uintptr_t)(frame + 2);

    for (const struct code *code; return_address && (code = visit(walk, return_address - 1));) {
        const struct frame_rule *rule = &code->rule;
        if (rule->kind == FRAME_COMPLEX)
            return false;
        if (rule->kind == FRAME_OUTERMOST)
            break;

        uintptr_t top = (rule->kind == FRAME_FROM_FRAME_POINTER ? frame_pointer : stack_pointer) +
                        (uintptr_t)(intptr_t)rule->top;
        /* The stack has been switched here, or else it ends in a stray value. */
        if (top - stack_pointer - 1 > LARGEST_FRAME)
            break;
        const char *saved = as_pointer(top);
        if (rule->saved_frame_pointer)
            memcpy(&frame_pointer, saved + rule->saved_frame_pointer, sizeof frame_pointer);
        memcpy(&return_address, saved - sizeof return_address, sizeof return_address);
        stack_pointer = top;
    }
    return true;
}

static _Unwind_Reason_Code visit_context(struct _Unwind_Context *context, void *walk)
{
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
    const struct code *code = address ? visit(walk, address - !interrupted) : NULL;

    return code && code->rule.kind != FRAME_OUTERMOST ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static log_id add_stack(uint64_t key, const char *api, struct walk *walk)
{
    main_lock();
    log_id id = log_find(key);
    if (!id) {
        walk->entry.head = (struct track_stack){log_text(api), walk->depth};
        id = log_name(key, log_append(TRACK_STACK, &walk->entry,
                                      sizeof walk->entry.head + walk->depth * sizeof(log_id)));
    }
    main_unlock();
    return id;
}

log_id stack_take(const char *api, const void *frame)
{
    struct walk walk;

    walk.generation = 0;
    walk.python = PYTHON_NONE;
    walk.depth = 0;
    if (!FRAME_RULES_APPLY || !walk_by_rules(&walk, frame)) {
        walk.depth = 0;
        _Unwind_Backtrace(visit_context, &walk);
    }
    if (walk.python != PYTHON_NONE)
        walk.depth += python_frames(walk.entry.frames + walk.depth, TRACK_MAX_DEPTH - walk.depth,
                                    walk.python);

    uint64_t key = key_add(key_of(TRACK_STACK), (uintptr_t)api);
    for (unsigned i = 0; i < walk.depth; i++)
        key = key_add(key, walk.entry.frames[i]);
    log_id known = log_find(key);
    return known ? known : add_stack(key, api, &walk);
}
