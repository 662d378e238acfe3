/* SPDX-License-Identifier: MIT */
/*
 * Checks that are made ahead of a loop or a function's body. If they all hold, a copy of the code
 * without those checks runs. Otherwise the checked code does, and finds the line at fault.
 */
#ifndef VGCL_REWRITER_FORESIGHT_H
#define VGCL_REWRITER_FORESIGHT_H

#include "rewriter/emit.h"

struct foresight {
    struct scope *scope;
    GHashTable *changed; /* the set of variables that the code declares or assigns */
    GPtrArray *places;   /* whose checks can be made ahead */
    GString *checks;     /* each starts with " & " */
    bool declares_types;
};

/* Has the variables that `code` changes, and no places yet. */
struct foresight foresight_new(struct scope *scope, struct node *code);

/* Whether the variable has one value throughout the code. It may be NULL. */
bool foresight_is_steady(const struct foresight *foresight, const struct node *variable);

/* As node_constant(), for an expression that means the same ahead of the code. */
bool foresight_constant(const struct foresight *foresight, const struct node *node, int64_t *value);

/* Adds the places that the code accesses, and whose addresses the test says are known ahead. */
typedef bool place_test(const struct foresight *foresight, struct node *place);
void foresight_add(struct foresight *foresight, struct node *code, place_test *is_known);

/* Writes the code without the checks of those places. */
const char *foresight_emit(const struct foresight *foresight, struct node *code);

/* For a function's body: a pointer parameter with constant offsets. */
place_test is_at_fixed_offset;

#endif
