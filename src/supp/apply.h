/* SPDX-License-Identifier: MIT */
/* Applies suppression rules to a whole log. */
#ifndef VGCL_SUPP_APPLY_H
#define VGCL_SUPP_APPLY_H

#include "owners/classifier.h"
#include "supp/set.h"

/*
 * Returns the interned stack that plain Valgrind would see: without the tracker's frames, or the
 * loader's frames that only lead from the tracker to the driver. Valgrind's own frames get an
 * object if a text log shows them without one.
 */
const struct stack *supp_plain_stack(struct classifier *classifier, const struct stack *stack);

/* The --num-callers that the log was made with, as far as it shows. */
unsigned supp_log_callers(const struct log *log);

/*
 * Sets `suppressed_by` in the records that a rule matches, for the runs with these settings.
 * Returns how many other records might match, if the log had the symbols and objects that it lacks.
 */
uint64_t supp_apply(const struct supp_set *set, struct log *log, uint64_t settings_key,
                    struct classifier *classifier);

/*
 * Adds to the set `used` every rule that matches or may match a record, that Valgrind applied, or
 * that is for a tool or a leak kind which the log could not show.
 */
void supp_find_used(const struct supp_set *set, const struct log *log,
                    struct classifier *classifier, GHashTable *used);

#endif
