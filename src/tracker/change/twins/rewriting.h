/* SPDX-License-Identifier: MIT */
/*
 * A rewriting is the rewriter's reply for one program and device, and the hidden *twin* that is
 * built from it. The program keeps its own objects, so every query answers as it would have.
 * These functions take the store's lock themselves.
 */
#ifndef VGCL_TRACKER_CHANGE_TWINS_REWRITING_H
#define VGCL_TRACKER_CHANGE_TWINS_REWRITING_H

#include "tracker/base/list.h"
#include "tracker/change/twins/reply.h"
#include "tracker/change/twins/request.h"

struct rewriting {
    const struct loader *loader;
    uintptr_t flipped_context;
    uintptr_t flipped_device;
    struct message reply;

    /* For programs.c. */
    struct link in_program;
    const struct call *made_by; /* the build call that made it, until that call ends */

    /* For rewriting.c. */
    unsigned holders;
    bool is_closed;
    uintptr_t flipped_twin; /* 0 until it is built */
    log_id failure;
    struct list idle_buffers;
};

/* Takes ownership of the reply. The result has one reference, or is NULL if out of memory. */
struct rewriting *rewriting_new(const struct target *target, struct message reply);

/* Adds a reference. The caller holds the store's lock. */
static inline struct rewriting *rewriting_hold(struct rewriting *rewriting)
{
    rewriting->holders++;
    return rewriting;
}

/* Accepts NULL. */
void rewriting_drop(struct rewriting *rewriting);

/* Releases the rewriting's OpenCL objects, which would keep the context alive, and drops it. */
void rewriting_close(struct rewriting *rewriting);

/* Returns the twin program, which the first call builds. If it returns 0, `*reason` says why. */
uintptr_t rewriting_twin(struct rewriting *rewriting, log_id *reason);

/* A pool of reusable buffers, each with an empty report. Taking returns 0 if the pool is empty. */
uintptr_t rewriting_take_buffer(struct rewriting *rewriting);
void rewriting_keep_buffer(struct rewriting *rewriting, uintptr_t buffer);

#endif
