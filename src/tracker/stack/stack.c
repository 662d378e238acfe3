/* SPDX-License-Identifier: MIT */
#include "tracker/stack/stack.h"

#include "tracker/base/lock.h"
#include "tracker/stack/code.h"
#include "tracker/stack/julia.h"

#include <stdatomic.h>
#include <unwind.h>

#define FRAME_POINTER_REGISTER 6 /* as DWARF numbers x86-64's */

struct walk {
    const void *frame;
    struct recent_walk *record; /* or NULL */
    uintptr_t generation;
    enum python_part python; /* the furthest that the stack has led into the interpreter */
    bool has_top_level;
    bool repeatable; /* the result depends only on the words read, and so can be cached */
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
    log_id frame = code->frame;
    if (code->runs_top_level && !walk->has_top_level) {
        frame = julia_top_level_frame();
        walk->repeatable = false;
    }
    walk->has_top_level |= code->runs_top_level || code->is_top_level;
    if (frame)
        walk->entry.frames[walk->depth++] = frame;
    return walk->depth < TRACK_MAX_DEPTH ? code : NULL;
}

static uintptr_t read_word(struct walk *walk, uintptr_t address)
{
    const uintptr_t *word = as_pointer(address);

    if (walk->record)
        recent_note(walk->record, walk->frame, word);
    return *word;
}

static void walk_goroutine(struct walk *walk, struct go_stack stack)
{
    walk->repeatable = false;
    for (uintptr_t address; (address = go_stack_next(&stack));)
        if (!visit(walk, address - 1))
            break;
}

/* Returns false if it meets a frame that has no simple rule. */
static bool walk_by_rules(struct walk *walk)
{
    /*
     * Only the address of the saved frame pointer is tracked. Its value is read when a rule needs
     * it, since other code may keep anything in that register.
     */
    uintptr_t saved_frame_pointer = (uintptr_t)walk->frame;
    uintptr_t stack_pointer = saved_frame_pointer + 2 * sizeof(uintptr_t);

    for (;;) {
        uintptr_t return_address = read_word(walk, stack_pointer - sizeof(uintptr_t));
        const struct code *code = return_address ? visit(walk, return_address - 1) : NULL;
        if (code && code->go.found)
            walk_goroutine(
                walk, go_stack_from(code->go, stack_pointer, read_word(walk, saved_frame_pointer)));
        if (!code || code->rule.kind == FRAME_OUTERMOST)
            return true;
        if (code->rule.kind == FRAME_COMPLEX)
            return false;

        uintptr_t top = code->rule.kind == FRAME_FROM_STACK_POINTER
                            ? stack_pointer
                            : read_word(walk, saved_frame_pointer);
        top += (uintptr_t)(intptr_t)code->rule.top;
        /* The stack has been switched here, or else it ends in a stray value. */
        if (top - stack_pointer - 1 > LARGEST_FRAME)
            return true;
        if (code->rule.saved_frame_pointer)
            saved_frame_pointer = top + (uintptr_t)(intptr_t)code->rule.saved_frame_pointer;
        stack_pointer = top;
    }
}

static _Unwind_Reason_Code visit_context(struct _Unwind_Context *context, void *walk)
{
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
    const struct code *code = address ? visit(walk, address - !interrupted) : NULL;

    if (code && code->go.found && !interrupted)
        walk_goroutine(walk, go_stack_from(code->go, _Unwind_GetCFA(context),
                                           _Unwind_GetGR(context, FRAME_POINTER_REGISTER)));
    return code && code->rule.kind != FRAME_OUTERMOST ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static log_id add_stack(uint64_t key, const char *api, struct walk *walk)
{
    walk->entry.head = (struct track_stack){log_text(api), walk->depth, 0};
    return log_append_once(key, TRACK_STACK, &walk->entry,
                           sizeof walk->entry.head + walk->depth * sizeof(log_id));
}

static log_id find_or_add_stack(const char *api, struct walk *walk)
{
    uint64_t key = key_add(key_of(TRACK_STACK), (uintptr_t)api);

    for (unsigned i = 0; i < walk->depth; i++)
        key = key_add(key, walk->entry.frames[i]);
    log_id known = log_find(key);
    return known ? known : add_stack(key, api, walk);
}

/*
 * Walks the stack. If `record` is not NULL, caches the walk there under `start`, or invalidates the
 * record if the walk cannot be cached.
 */
__attribute__((noinline)) static log_id walk_afresh(const char *api, const void *frame,
                                                    struct recent_walk *record, uint64_t start)
{
    struct walk walk;

    walk.frame = frame;
    walk.record = record;
    walk.generation = 0;
    walk.python = PYTHON_NONE;
    walk.has_top_level = false;
    walk.repeatable = true;
    walk.depth = 0;
    if (record)
        record->start = record->count = 0;

    if (!FRAME_RULES_APPLY || !walk_by_rules(&walk)) {
        walk.repeatable = walk.has_top_level = false;
        walk.depth = 0;
        _Unwind_Backtrace(visit_context, &walk);
    }
    if (walk.python != PYTHON_NONE)
        walk.depth += python_frames(walk.entry.frames + walk.depth, TRACK_MAX_DEPTH - walk.depth,
                                    walk.python);

    log_id stack = find_or_add_stack(api, &walk);
    if (record && walk.repeatable && walk.python == PYTHON_NONE && record->count <= MOST_READINGS) {
        record->start = start;
        record->generation = walk.generation;
        record->stack = stack;
    }
    return stack;
}

log_id stack_take(const char *api, const void *frame, struct recent_walks *recent)
{
    if (!FRAME_RULES_APPLY || recent->in_use)
        return walk_afresh(api, frame, NULL, 0);

    uint64_t start = key_add(key_of((uintptr_t)api), (uintptr_t)frame);
    uintptr_t return_address = ((const uintptr_t *)frame)[1];
    struct recent_walk *record = &recent->walks[key_add(start, return_address) % RECENT_WALKS];

    recent->in_use = true;
    atomic_signal_fence(memory_order_seq_cst);
    /* A cached walk is stale if a library that it passed through may have been unloaded since. */
    bool holds = record->start == start &&
                 (!record->generation || record->generation == library_generation()) &&
                 recent_holds(record, frame);
    log_id stack = holds ? record->stack : walk_afresh(api, frame, record, start);
    atomic_signal_fence(memory_order_seq_cst);
    recent->in_use = false;
    return stack;
}
