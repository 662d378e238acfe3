/* SPDX-License-Identifier: MIT */
/* What decides whether a statement runs, and whether a group's work-items all decide alike. */
#ifndef VGCL_REWRITER_CONTROL_H
#define VGCL_REWRITER_CONTROL_H

#include "rewriter/program.h"

/* A statement or an expression that runs its arms on a condition. Any member may be NULL. */
struct choice {
    struct node *condition; /* NULL if the node is no such thing */
    struct node *arms[2];   /* for false and for true. A body of a loop or a switch is the latter */
};

struct choice choice_of(const struct unit *unit, const struct node *node);

/* Whether the node is an arm that a constant condition rules out. */
bool is_dead_arm(const struct unit *unit, const struct node *node);

bool is_jump(const struct node *node);

/* The statement that a jump leaves. For a goto that is the innermost one that has its label. */
const struct node *jump_target(const struct node *jump);

/* The part of the unit's text that a work-item which takes the jump may miss. */
struct span {
    unsigned begin;
    unsigned end;
};

struct span jump_span(const struct node *jump);

/* Sets `is_varying` on the function's variables that may differ within a group. */
void find_varying(const struct function *function);

/* After that: whether the expression surely has one value in all the work-items that run it. */
bool is_uniform(const struct node *node);

#endif
