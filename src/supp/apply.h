/* SPDX-License-Identifier: MIT */
/* Applies rules to a whole log. */
#ifndef VGCL_SUPP_APPLY_H
#define VGCL_SUPP_APPLY_H

#include "owners/classifier.h"
#include "supp/set.h"

/*
 * The stack as plain Valgrind would see it: without the tracker and the loader's way around it.
 * A frame of Valgrind's own that a text log shows without an object gets one.
 */
const struct stack *supp_plain_stack(struct classifier *classifier, const struct stack *stack);

/* The --num-callers that the log was made with, as far as it shows. */
unsigned supp_log_callers(const struct log *log);

/*
 * Marks the records that a rule matches, of the runs with these settings. Returns how many more
 * might, if the log said more.
 */
uint64_t supp_apply(const struct supp_set *set, struct log *log, uint64_t settings_key,
                    struct classifier *classifier);

/* Adds to `used` every rule that matches, may match, or is for what the log could not show. */
void supp_find_used(const struct supp_set *set, const struct log *log,
                    struct classifier *classifier, GHashTable *used);

#endif
