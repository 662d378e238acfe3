/* SPDX-License-Identifier: MIT */
/* Recognises an older report's findings in a newer one, for baselines and diffs alike. */
#ifndef VGCL_COMPARE_RECOGNISE_H
#define VGCL_COMPARE_RECOGNISE_H

#include "model/report.h"

/*
 * Sets `match` in the findings of both arrays, which must have their ids, and `is_known` in the
 * newer ones' routes. `older_tracked` is whether the older run counted objects.
 */
void recognise(const GPtrArray *older, const GPtrArray *newer, bool older_tracked);

/* Whether it is the user's, even if a baseline has accepted it. Only these have routes. */
bool is_users(const struct finding *finding);

/* For recognise.c: matches the routes, once findings have been paired by their sites. */
void recognise_routes(const GPtrArray *older, const GPtrArray *newer);

/* Likewise: whether something goes wrong in the newer finding that did not in the older. */
bool has_new_aspect(const struct finding *old, const struct finding *new);

#endif
