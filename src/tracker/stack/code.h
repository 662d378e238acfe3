/* SPDX-License-Identifier: MIT */
/* A cache of what is known about each instruction address that has been seen in a stack. */
#ifndef VGCL_TRACKER_STACK_CODE_H
#define VGCL_TRACKER_STACK_CODE_H

#include "tracker/base/index.h"
#include "tracker/log/log.h"
#include "tracker/stack/frame_rule.h"
#include "tracker/stack/go.h"
#include "tracker/stack/python.h"

struct code {
    struct frame_rule rule;
    log_id frame;         /* 0 for the tracker's own code */
    uintptr_t generation; /* library_generation() when last validated; 0 if always valid */
    enum python_part python;
    bool runs_top_level; /* in the function that runs a Julia file's top-level statements */
    bool is_top_level;
    struct go_switch go;
};

extern INTERNAL struct index code_index;

const struct code *code_learn(uintptr_t address);

/*
 * Returns NULL, and sets TRACK_OVERFLOWED, if memory runs out. Start *generation at 0 for each
 * stack. It is set to library_generation() once a frame is in a library that can be unloaded.
 */
static inline const struct code *code_at(uintptr_t address, uintptr_t *generation)
{
    const struct code *code = as_pointer(index_find(&code_index, key_of(address)));
    uintptr_t checked = code ? __atomic_load_n(&code->generation, __ATOMIC_RELAXED) : 0;

    if (checked && !*generation)
        *generation = library_generation();
    if (code && (!checked || checked == *generation))
        return code;
    code = code_learn(address);
    if (code && !*generation)
        *generation = __atomic_load_n(&code->generation, __ATOMIC_RELAXED);
    return code;
}

/* Call in a forked child, since the cache refers to the parent's log. */
void code_forget(void);

#endif
