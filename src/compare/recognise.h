/* SPDX-License-Identifier: MIT */
/* Recognises an older report's findings in a newer one, for baselines and diffs alike. */
#ifndef VGCL_COMPARE_RECOGNISE_H
#define VGCL_COMPARE_RECOGNISE_H

#include "model/report.h"

/*
 * Sets `match` in the findings of both arrays, which must have their ids, and `is_known` in the
 * newer findings' routes. `older_tracked` is whether the older run tracked objects.
 */
void recognise(const GPtrArray *older, const GPtrArray *newer, bool older_tracked);

/*
 * Whether the finding is the user's or a suspect, even if accepted. Only such findings have routes.
 */
bool is_users(const struct finding *finding);

/* For recognise.c: matches the routes, once findings have been paired by their sites. */
void recognise_routes(const GPtrArray *older, const GPtrArray *newer);

/*
 * For recognise*.c: whether the newer finding has an aspect (a way of going wrong) that the older
 * lacks.
 */
bool has_new_aspect(const struct finding *old, const struct finding *new);

#endif
