/* SPDX-License-Identifier: MIT */
/*
 * Hoists bounds checks ahead of a loop or a function's body. If the hoisted checks all pass, a copy
 * of the code without them runs. Otherwise the fully checked code runs, and finds the faulty line.
 */
#ifndef VGCL_REWRITER_HOISTING_H
#define VGCL_REWRITER_HOISTING_H

#include "rewriter/emit.h"

struct hoisting {
    struct scope *scope;
    GHashTable *changed; /* the set of variables that the code declares or assigns */
    GPtrArray *places;   /* the accesses whose checks are hoisted */
    GString *checks;     /* the hoisted checks, each preceded by " & " */
    bool declares_types;
};

/* Returns a hoisting with `changed` filled in from `code`, and no places yet. */
struct hoisting hoisting_new(struct scope *scope, struct node *code);

/* Whether the variable keeps the same value throughout the code. False for NULL. */
bool hoisting_is_steady(const struct hoisting *hoisting, const struct node *variable);

/* Like node_constant(), but false if the expression names a variable in `changed`. */
bool hoisting_constant(const struct hoisting *hoisting, const struct node *node, int64_t *value);

/* hoisting_add() hoists the check of each access in `code` whose address `is_known` in advance. */
typedef bool place_test(const struct hoisting *hoisting, struct node *place);
void hoisting_add(struct hoisting *hoisting, struct node *code, place_test *is_known);

/* Emits the code without the checks that were hoisted. */
const char *hoisting_emit(const struct hoisting *hoisting, struct node *code);

/* The test for a function's body: the place is at a constant offset from a pointer parameter. */
place_test is_at_fixed_offset;

#endif
