/* SPDX-License-Identifier: MIT */
/* Checks of suppressions beyond their grammar. Each adds warnings to the set's problems. */
#ifndef VGCL_SUPP_LINT_H
#define VGCL_SUPP_LINT_H

#include "owners/classifier.h"
#include "supp/set.h"

/*
 * Warns of rules that are longer than `callers` lines, redundant, tied to a version or a path,
 * mistyped or too broad. Marks the redundant rules as dropped.
 */
void supp_lint(struct supp_set *set, struct classifier *classifier, unsigned callers);

/* Warns of rules that match nothing in the log, or that hide one of the user's findings. */
void supp_lint_against(struct supp_set *set, const struct log *log, const struct report *report,
                       struct classifier *classifier);

#endif
