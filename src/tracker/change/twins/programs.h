/* SPDX-License-Identifier: MIT */
/*
 * Keeps each program's rewritings (see rewriting.h). A program is rewritten as it is built, while
 * its headers and the working directory are still what the driver sees. These functions take the
 * store's lock themselves.
 */
#ifndef VGCL_TRACKER_CHANGE_TWINS_PROGRAMS_H
#define VGCL_TRACKER_CHANGE_TWINS_PROGRAMS_H

#include "tracker/change/twins/rewriting.h"
#include "tracker/opencl/stage.h"

struct program;

/*
 * Add and drop a reference to a program's record; each kernel has one. program_hold() returns NULL
 * for an unknown program, and program_drop() accepts NULL.
 */
struct program *program_hold(uintptr_t handle);
void program_drop(struct program *program);

/* Returns a new reference, or NULL if the program has no source for this device. */
struct rewriting *program_rewriting(const struct program *program, uintptr_t device);

extern const struct stage programs_stage;

void programs_reset(void);

#endif
