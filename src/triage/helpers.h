/* SPDX-License-Identifier: MIT */
/*
 * Tells helpers from owners. A function whose objects are released outside it only makes them for
 * its callers, so a leak is the fault of the line that called it.
 */
#ifndef VGCL_TRIAGE_HELPERS_H
#define VGCL_TRIAGE_HELPERS_H

#include "triage/judgement.h"

struct helpers;

struct helpers *helpers_new(void);
void helpers_free(struct helpers *helpers);

/* Takes in where the record's objects were released. */
void helpers_learn(struct helpers *helpers, struct classifier *classifier,
                   const struct object_record *record);

/* For objects that are alive, once all records have been learnt. */
struct blame helpers_blame(const struct helpers *helpers, const struct judgement *judgement);

/* ---- For device memory, which needs a struct helpers of its own */

/* `releases` has some of the stacks that released this one's memory, and may be NULL. */
void helpers_learn_allocation(struct helpers *helpers, struct classifier *classifier,
                              const struct stack *stack, const GPtrArray *releases);

/* The line that asks for the memory of a stack that has been learnt, or NULL. */
const struct frame *helpers_find_requester(const struct helpers *helpers,
                                           const struct judgement *caller,
                                           const struct stack *stack);

#endif
