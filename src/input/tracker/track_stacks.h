/* SPDX-License-Identifier: MIT */
/* Turns the stacks in one tracker log into symbolised struct stacks. */
#ifndef VGCL_INPUT_TRACKER_TRACK_STACKS_H
#define VGCL_INPUT_TRACKER_TRACK_STACKS_H

#include "input/tracker/symbolize.h"
#include "input/tracker/track_file.h"
#include "model/diagnosis.h"

struct track_stacks;

/* Both arguments are borrowed. */
struct track_stacks *track_stacks_new(const struct track_file *file, struct symbolizer *symbolizer);
void track_stacks_free(struct track_stacks *stacks);

/* Returns an empty stack if the log has no valid stack with this id. */
const struct stack *track_stacks_get(struct track_stacks *stacks, log_id id);

/* The OpenCL function that the stack calls, interned. */
const char *track_stacks_api(const struct track_stacks *stacks, log_id id);

/* Returns the stack's first frame, or NULL, without the cost of symbolising the other frames. */
const struct frame *track_stacks_innermost(struct track_stacks *stacks, log_id id);

struct occurrence track_stacks_occurrence(struct track_stacks *stacks,
                                          const struct track_counter *counter);

#endif
