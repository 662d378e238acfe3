/* SPDX-License-Identifier: MIT */
/* What orders the accesses of a group's work-items: barriers, and atomics with fences. */
#ifndef VGCL_REWRITER_BARRIERS_H
#define VGCL_REWRITER_BARRIERS_H

#include "rewriter/emit.h"

/*
 * The barrier divergence checks on a condition, a jump or a statement. divergence.c explains votes,
 * bypasses and deferred jumps.
 */
struct branch {
    const char *vote;    /* the last arguments of vgcl_vote(), or NULL */
    GArray *bypasses[2]; /* indices of the bypasses taken on a false and on a true outcome */

    GPtrArray *deferred;            /* for a statement: the jumps that are voted on at its end */
    const struct node *deferred_to; /* for a deferred jump: that statement */
};

/* ---- barriers.c. Here a barrier is any call that all of a group's work-items must reach. */

/* Whether the node calls a built-in function that all of a group's work-items must reach. */
bool is_group_call(const struct node *node);

/*
 * Records the barriers, atomics and fences of the scope's function. Its callees must have been
 * surveyed already.
 */
void survey_function(const struct scope *scope);

/*
 * Whether the value becomes the expected operand of an atomic compare-and-exchange. Needs
 * survey_function().
 */
bool is_guess(const struct function *function, const struct node *value);

/* Returns the function's first barrier within the node, or NULL. Needs survey_function(). */
const struct node *first_barrier(const struct function *function, const struct node *node);

static inline bool has_barrier(const struct function *function, const struct node *node)
{
    return first_barrier(function, node) != NULL;
}

/* Whether a work-item that takes the jump may miss a barrier. */
bool jumps_over_barrier(const struct function *function, const struct node *jump);

struct rewrite_phase phase_at(const struct function *function, const struct node *node);

/*
 * Returns a call of barrier(), work_group_barrier() or a sub-group barrier, instrumented to count
 * the barrier. Returns NULL for any other call.
 */
const char *emit_barrier(struct scope *scope, struct node *call);

/*
 * emit_exit() returns the statements that replace a `return` without a value. with_meeting()
 * returns a block's text, with VGCL_MEET (see barriers.cl) at its end if the block has a barrier.
 * The end of a kernel's body also releases the kernel's slot.
 */
const char *emit_exit(const struct scope *scope, const struct node *jump);
const char *with_meeting(const struct scope *scope, const struct node *block, const char *text);

/* Returns `text` with the node's divergence checks added: votes, bypasses and bypass checks. */
const char *with_branch(struct scope *scope, struct node *node, const char *text);

/* ---- divergence.c */

/* Surveys the program's live functions, and sets `branch` and `bypass_checks` on their nodes. */
void find_divergence(struct program *program);

#endif
