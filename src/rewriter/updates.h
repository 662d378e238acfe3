/* SPDX-License-Identifier: MIT */
/*
 * Finds the volatile places that a function reads, changes and stores again, as in
 * `t = *p; *p = t + 1;`. Such a place is no flag: work-items that share it can lose updates.
 */
#ifndef VGCL_REWRITER_UPDATES_H
#define VGCL_REWRITER_UPDATES_H

#include "rewriter/tree.h"

/* Sets `is_updated` on each access in the function's body to such a place. */
void find_volatile_updates(struct node *body);

#endif
