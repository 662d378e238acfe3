/* SPDX-License-Identifier: MIT */
/* Control flow: conditions, jumps, and whether a value is uniform across a work-group. */
#ifndef VGCL_REWRITER_CONTROL_H
#define VGCL_REWRITER_CONTROL_H

#include "rewriter/program.h"

/* The parts of an if, a loop, a switch, `?:`, `&&` or `||`. Any member may be NULL. */
struct choice {
    struct node *condition; /* NULL if the node has no condition */
    struct node *arms[2];   /* run on false and on true; a loop's or switch's body is arms[1] */
};

struct choice choice_of(const struct unit *unit, const struct node *node);

/* Whether the node is an arm that a constant condition rules out. */
bool is_dead_arm(const struct unit *unit, const struct node *node);

bool is_jump(const struct node *node);

/*
 * Returns the statement that a jump leaves: for a goto, the innermost statement that holds both the
 * goto and its label.
 */
const struct node *jump_target(const struct node *jump);

/* A range of offsets in the unit's text. jump_span() gives the code that a jump may skip. */
struct span {
    unsigned begin;
    unsigned end;
};

struct span jump_span(const struct node *jump);

/* Sets `is_varying` on the function's variables that may differ within a group. */
void find_varying(const struct function *function);

/*
 * Whether the expression surely has the same value in all of a group's work-items that evaluate it.
 * Needs find_varying().
 */
bool is_uniform(const struct node *node);

#endif
