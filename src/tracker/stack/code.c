/* SPDX-License-Identifier: MIT */
#include "tracker/stack/code.h"

#include "tracker/base/lock.h"
#include "tracker/base/memory.h"
#include "tracker/stack/julia.h"
#include "tracker/stack/module.h"

struct index code_index;

static void describe_in_library(const struct library *library, uintptr_t address, struct code *code)
{
    bool own = library_is_tracker(library);

    if (own || library_is_permanent(library))
        code->generation = 0;
    if (own)
        return;
    code->python = python_part_at(library, address);
    code->runs_top_level = julia_runs_top_level(library, address);
    if (code->rule.kind == FRAME_OUTERMOST)
        code->go = go_switch_at(library, address + 1);
    code->frame =
        log_intern(TRACK_NATIVE_FRAME, &(struct track_native_frame){address, module_of(library), 0},
                   sizeof(struct track_native_frame));
}

static bool is_same(const struct code *a, const struct code *b)
{
    return a->frame == b->frame && a->rule.kind == b->rule.kind && a->rule.top == b->rule.top &&
           a->rule.saved_frame_pointer == b->rule.saved_frame_pointer;
}

/* Other threads read stored entries with no lock, so only an entry's generation ever changes. */
static const struct code *store(uintptr_t address, const struct code *code)
{
    struct code *stored = as_pointer(index_find(&code_index, key_of(address)));

    if (stored && is_same(stored, code)) {
        __atomic_store_n(&stored->generation, code->generation, __ATOMIC_RELAXED);
        return stored;
    }
    stored = memory_keep(sizeof *stored);
    if (stored)
        *stored = *code;
    if (!stored || !index_set(&code_index, key_of(address), (uintptr_t)stored))
        log_flag(TRACK_OVERFLOWED);
    return stored;
}

const struct code *code_learn(uintptr_t address)
{
    /* Julia takes locks of its own, so ask it before taking the main lock. */
    log_id in_julia = julia_frame_at(address);
    struct library library;

    main_lock();
    struct code code = {.rule = frame_rule_at(address), .generation = library_generation()};
    if (library_at(address, &library)) {
        describe_in_library(&library, address, &code);
    } else if (in_julia) {
        code.generation = 0; /* Julia never frees code */
    } else {
        code.frame = log_intern(TRACK_NATIVE_FRAME, &(struct track_native_frame){address, 0, 0},
                                sizeof(struct track_native_frame));
        /* Generated code can be replaced without notice, so its rule cannot be kept. */
        if (code.rule.kind != FRAME_OUTERMOST)
            code.rule.kind = FRAME_COMPLEX;
    }
    if (in_julia) {
        code.frame = in_julia;
        code.is_top_level = julia_is_top_level(in_julia);
    }
    const struct code *stored = store(address, &code);
    main_unlock();
    return stored;
}

void code_forget(void)
{
    code_index = (struct index){0};
}
