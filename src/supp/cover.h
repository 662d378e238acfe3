/* SPDX-License-Identifier: MIT */
/* Finds the rules that others make redundant. */
#ifndef VGCL_SUPP_COVER_H
#define VGCL_SUPP_COVER_H

#include "supp/set.h"

/* Whether `wide` matches all that `narrow` does, with any --num-callers from the default up. */
bool supp_covers(const struct supp_rule *wide, const struct supp_rule *narrow);

/*
 * Marks as dropped each rule that repeats an earlier one, or that a rule which stays covers.
 * Returns a new table from each of those to the rule that stands in for it.
 */
GHashTable *supp_drop_redundant(struct supp_set *set);

#endif
