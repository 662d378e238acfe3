/* SPDX-License-Identifier: MIT */
/*
 * A twin is the rewritten kernel that runs in place of one of the program's kernels, and gets the
 * same arguments at each launch. These functions take the store's lock themselves.
 */
#ifndef VGCL_TRACKER_CHANGE_TWINS_TWINS_H
#define VGCL_TRACKER_CHANGE_TWINS_TWINS_H

#include "tracker/change/twins/rewriting.h"
#include "tracker/opencl/stage.h"

/* Belongs to one thread from twin_take() to twin_give_back(). */
struct twin {
    uintptr_t kernel;
    struct rewriting *rewriting;
    const struct rewrite_field *description; /* in the rewriting's reply */
    struct original *original;
};

/* Gets the twin of the kernel that the call launches. If it returns false, `*reason` says why. */
bool twin_take(struct twin *twin, const struct call *call, log_id *reason);
void twin_give_back(const struct twin *twin);

/* Sets on the twin all that the program has set on its own kernel. Returns whether that worked. */
bool twin_copy_settings(const struct twin *twin);

/* What the program has set an argument to. */
struct argument_value {
    enum { ARGUMENT_UNSET, ARGUMENT_BYTES, ARGUMENT_POINTER } form;
    uint64_t size;
    uintptr_t word; /* a handle or a pointer; 0 for NULL, or for bytes of another size */
};

struct argument_value twin_argument(const struct twin *twin, uint32_t index);

/*
 * Records kernels and their settings. Before a kernel's first launch is decoded, it also tells
 * state/kernels.h which arguments the kernel reads and writes.
 */
extern const struct stage twins_stage;

void twins_reset(void);

#endif
