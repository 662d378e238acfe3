/* SPDX-License-Identifier: MIT */
/*
 * Each program's rewritings. A program is rewritten as it is built, while its headers and its
 * working directory are still what the driver sees. These take the store's lock themselves.
 */
#ifndef VGCL_TRACKER_CHANGE_TWINS_PROGRAMS_H
#define VGCL_TRACKER_CHANGE_TWINS_PROGRAMS_H

#include "tracker/change/twins/rewriting.h"
#include "tracker/opencl/stage.h"

struct program;

/* A kernel keeps its program's record. The first returns NULL, which the second accepts. */
struct program *program_hold(uintptr_t handle);
void program_drop(struct program *program);

/* The caller holds the result. It is NULL if the program has no source for this device. */
struct rewriting *program_rewriting(const struct program *program, uintptr_t device);

extern const struct stage programs_stage;

void programs_reset(void);

#endif
