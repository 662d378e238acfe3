/* SPDX-License-Identifier: MIT */
/* What the stacks alone show of C++ objects that hold handles. Indices are into a view's stack. */
#ifndef VGCL_TRIAGE_CONSTRUCTORS_H
#define VGCL_TRIAGE_CONSTRUCTORS_H

#include "triage/judgement.h"

/* A constructor may fill an array. A leak that outnumbers another by more grows with the work. */
#define MOST_TIMES_IN_A_CONSTRUCTOR 16

/*
 * The outermost of the first nest of constructors from the site outwards, or -1. If there is one,
 * *line is the place of the user's line that calls it.
 */
int outer_constructor(struct classifier *classifier, const struct view *view, uint64_t *line);

/* For a retain that copying a handle's holder made: the line that made the copy. Otherwise -1. */
int line_of_copy(struct classifier *classifier, const struct view *retain);

/*
 * A destructor cannot forget a handle that a binding's class holds. So where several such lines
 * leak under one constructor, this moves their blame to the line that constructs their holder.
 * `records` are all the object records, which show the destructors that ran.
 */
void blame_constructions(const GPtrArray *leaks, const GPtrArray *records);

#endif
