/* SPDX-License-Identifier: MIT */
/* What orders the accesses of a group's work-items: barriers, and atomics with fences. */
#ifndef VGCL_REWRITER_BARRIERS_H
#define VGCL_REWRITER_BARRIERS_H

#include "rewriter/emit.h"

/* What the race check adds to a condition, a jump or a statement. See divergence.c. */
struct branch {
    const char *vote;    /* the last arguments of vgcl_vote(), or NULL */
    GArray *bypasses[2]; /* the indices of those that false and true take */

    GPtrArray *deferred;            /* of a statement: the jumps that are voted on at its end */
    const struct node *deferred_to; /* of such a jump */
};

/* ---- barriers.c. Here a barrier is any call that all of a group's work-items must reach. */

/* Whether it is such a call of a built-in function. */
bool is_group_call(const struct node *node);

/* Notes the barriers, atomics and fences of the scope's function. Its callees come first. */
void survey_function(const struct scope *scope);

/* After that: whether the value goes on to be what an atomic exchange compares. */
bool is_guess(const struct function *function, const struct node *value);

/* Likewise: the function's first barrier within the node, or NULL. */
const struct node *first_barrier(const struct function *function, const struct node *node);

static inline bool has_barrier(const struct function *function, const struct node *node)
{
    return first_barrier(function, node) != NULL;
}

/* Whether a work-item that takes the jump may miss a barrier. */
bool jumps_over_barrier(const struct function *function, const struct node *jump);

struct rewrite_phase phase_at(const struct function *function, const struct node *node);

/* A call of barrier() or its like, which is counted; or NULL for any other call. */
const char *emit_barrier(struct scope *scope, struct node *call);

/* The statements for a return that has no value, and a block with what has to end it. */
const char *emit_exit(const struct scope *scope, const struct node *jump);
const char *with_meeting(const struct scope *scope, const struct node *block, const char *text);

/* The text of an expression or a statement, with any vote, bypass or check of bypasses that it has.
 */
const char *with_branch(struct scope *scope, struct node *node, const char *text);

/* ---- divergence.c */

/* Surveys the program's live functions, and gives their nodes branches and checks of bypasses. */
void find_divergence(struct program *program);

#endif
