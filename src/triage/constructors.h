/* SPDX-License-Identifier: MIT */
/* Infers from stacks which C++ objects hold OpenCL handles. Indices are into a view's stack. */
#ifndef VGCL_TRIAGE_CONSTRUCTORS_H
#define VGCL_TRIAGE_CONSTRUCTORS_H

#include "triage/judgement.h"

/*
 * A constructor may fill an array, so one of its leaks may be this many times as frequent as
 * another. A leak that is more frequent still is taken to grow with the workload.
 */
#define MOST_TIMES_IN_A_CONSTRUCTOR 16

/*
 * Finds the first run of nested constructors from the site outwards, and returns the index of the
 * outermost, or -1. On success, *line is the place of the user's line that calls that constructor.
 */
int outer_constructor(struct classifier *classifier, const struct view *view, uint64_t *line);

/* If the retain came from copying a handle's holder, the index of the copying line; else -1. */
int line_of_copy(struct classifier *classifier, const struct view *retain);

/*
 * A binding's handle class releases its handle when destroyed, so such a handle leaks only if its
 * owner is never destroyed. Where such handles leak under one constructor, moves their blame to the
 * line that constructs the owner. `records` holds every object record, to show which destructors
 * ran.
 */
void blame_constructions(const GPtrArray *leaks, const GPtrArray *records);

#endif
