/* SPDX-License-Identifier: MIT */
/*
 * Decides which function owns an object. A function whose objects are released outside it is a
 * helper: it only creates them for its callers, so a leak is blamed on the line that called it.
 */
#ifndef VGCL_TRIAGE_HELPERS_H
#define VGCL_TRIAGE_HELPERS_H

#include "triage/judgement.h"

struct helpers;

struct helpers *helpers_new(void);
void helpers_free(struct helpers *helpers);

/* Learns where the record's objects were released. */
void helpers_learn(struct helpers *helpers, struct classifier *classifier,
                   const struct object_record *record);

/* Returns the line that should release the judgement's live objects. Learn all records first. */
struct blame helpers_blame(const struct helpers *helpers, const struct judgement *judgement);

/* ---- For device memory, which needs a struct helpers of its own */

/* Learns an allocation's stack. `releases` has some stacks that freed its memory, or is NULL. */
void helpers_learn_allocation(struct helpers *helpers, struct classifier *classifier,
                              const struct stack *stack, const GPtrArray *releases);

/*
 * Returns the line that asks for the memory allocated at `stack`, which must have been learnt; or
 * NULL. `caller` supplies only the policy and the bindings.
 */
const struct frame *helpers_find_requester(const struct helpers *helpers,
                                           const struct judgement *caller,
                                           const struct stack *stack);

#endif
