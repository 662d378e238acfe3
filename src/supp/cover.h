/* SPDX-License-Identifier: MIT */
/* Finds the suppression rules that other rules make redundant. */
#ifndef VGCL_SUPP_COVER_H
#define VGCL_SUPP_COVER_H

#include "supp/set.h"

/* Whether `wide` matches all that `narrow` does, with any --num-callers from the default up. */
bool supp_covers(const struct supp_rule *wide, const struct supp_rule *narrow);

/*
 * Marks as dropped each rule that repeats an earlier rule, or that a remaining rule covers. Returns
 * a new table from each dropped rule to the rule that replaces it, which may be dropped in turn.
 */
GHashTable *supp_drop_redundant(struct supp_set *set);

#endif
