/* SPDX-License-Identifier: MIT */
/*
 * Proposes shapes: candidate rules that cover one record of noise, without hiding a fault that the
 * user makes later.
 */
#ifndef VGCL_SUPP_SHAPES_H
#define VGCL_SUPP_SHAPES_H

#include "owners/classifier.h"

/* In order of preference. */
enum shape_tier {
    TIER_ANCHORED, /* under a function that makes no user object and calls no user code */
    TIER_BROAD,    /* by library, but never for definite losses or errors */
    TIER_EXACT,
    TIER_COUNT,
};

struct shape {
    const char *body; /* interned: the lines after the name, each ending in a line break */
    const char *name;
    const char *reason;
    const char *owner; /* or NULL for the owner of the records that it covers */
    bool of_other_api; /* drawn from a record of an API other than OpenCL */
};

struct shape_request {
    const struct record *record;
    const struct stack *stack; /* as plain Valgrind would see it */
    unsigned callers;          /* the rule must match with this --num-callers */
    bool trusted;              /* the program is known to be correct */
    bool portable;             /* no rule may name a function of the program's */
    bool is_hypothetical;      /* no log had the record with this kind of leak */
};

/* Appends to `shapes` each struct shape of this tier that suits the request. There may be none. */
void shapes_propose(struct classifier *classifier, const struct shape_request *request,
                    enum shape_tier tier, GArray *shapes);

#endif
