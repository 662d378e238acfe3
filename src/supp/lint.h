/* SPDX-License-Identifier: MIT */
/* Checks that go beyond the grammar. Each adds warnings to the set's problems. */
#ifndef VGCL_SUPP_LINT_H
#define VGCL_SUPP_LINT_H

#include "owners/classifier.h"
#include "supp/set.h"

/* Rules that are cut at `callers` lines, redundant, pinned, mistyped or too broad. */
void supp_lint(struct supp_set *set, struct classifier *classifier, unsigned callers);

/* Rules that match nothing in the log, and rules that hide one of the user's findings. */
void supp_lint_against(struct supp_set *set, const struct log *log, const struct report *report,
                       struct classifier *classifier);

#endif
