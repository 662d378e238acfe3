/* SPDX-License-Identifier: MIT */
/* What the stacks alone show of C++ objects that hold handles. Indices are into a view's stack. */
#ifndef VGCL_TRIAGE_CONSTRUCTORS_H
#define VGCL_TRIAGE_CONSTRUCTORS_H

#include "triage/judgement.h"

/* The outermost of the first nest of constructors from the site outwards, or -1. It has a caller.
 */
int outer_constructor(const struct view *view);

/* For a retain that copying a handle's holder made: the line that made the copy. Otherwise -1. */
int line_of_copy(struct classifier *classifier, const struct view *retain);

/*
 * A destructor cannot forget a handle that a binding's class holds. So where several such lines
 * leak under one constructor, this moves their blame to the line that constructs their holder.
 */
void blame_constructions(const GPtrArray *leaks);

#endif
