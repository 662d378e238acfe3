/* SPDX-License-Identifier: MIT */
/*
 * The rewritten kernel that runs in the place of each of the program's. It is given the same
 * arguments at each launch. These take the store's lock themselves.
 */
#ifndef VGCL_TRACKER_CHANGE_TWINS_TWINS_H
#define VGCL_TRACKER_CHANGE_TWINS_TWINS_H

#include "tracker/change/twins/rewriting.h"
#include "tracker/opencl/stage.h"

/* One thread's, from twin_take() to twin_give_back(). */
struct twin {
    uintptr_t kernel;
    struct rewriting *rewriting;
    const struct rewrite_field *description; /* in the rewriting's reply */
    struct original *original;
};

/* For a call that launches. If this fails, *reason says why, or is 0 if the call is not valid. */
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

/* Before a launch is decoded, it tells state/kernels.h which arguments are read and written. */
extern const struct stage twins_stage;

void twins_reset(void);

#endif
