/* SPDX-License-Identifier: MIT */
/*
 * A rewriting is the rewriter's reply for one program and device, and the hidden *twin* that is
 * built from it. The program keeps its own objects, so every query answers as it would have.
 * These functions take the store's lock themselves.
 */
#ifndef VGCL_TRACKER_CHANGE_TWINS_REWRITING_H
#define VGCL_TRACKER_CHANGE_TWINS_REWRITING_H

#include "tracker/base/list.h"
#include "tracker/change/twins/request.h"

struct rewriting {
    const struct loader *loader;
    uintptr_t flipped_context;
    uintptr_t flipped_device;
    struct message reply;

    /* For programs.c. */
    struct link in_program;
    const struct call *made_by; /* until that call has ended */

    /* For rewriting.c. */
    unsigned holders;
    bool is_closed;
    uintptr_t flipped_twin; /* 0 until it is built */
    log_id failure;
    struct list idle_buffers;
};

/* Takes the reply over. The caller holds the result, which is NULL if memory is out. */
struct rewriting *rewriting_new(const struct target *target, struct message reply);

/* With the store's lock. */
static inline struct rewriting *rewriting_hold(struct rewriting *rewriting)
{
    rewriting->holders++;
    return rewriting;
}

/* Accepts NULL. */
void rewriting_drop(struct rewriting *rewriting);

/* Releases its objects, which would keep the context alive, and then drops it. */
void rewriting_close(struct rewriting *rewriting);

/* The twin program, which is built at the first call. If it is 0, *reason says why. */
uintptr_t rewriting_twin(struct rewriting *rewriting, log_id *reason);

/* The field of the kernel with this name, or NULL. */
const struct rewrite_field *rewriting_kernel(const struct rewriting *rewriting, log_id name);

/* A kernel's next parameter or gap, from the kernel's own field on; or NULL. */
const struct rewrite_field *rewriting_next_part(const struct rewriting *rewriting,
                                                const struct rewrite_field *previous,
                                                enum rewrite_tag tag);

/* Buffers that hold an empty report. The first returns 0 if there is none. */
uintptr_t rewriting_take_buffer(struct rewriting *rewriting);
void rewriting_keep_buffer(struct rewriting *rewriting, uintptr_t buffer);

#endif
