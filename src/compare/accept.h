/* SPDX-License-Identifier: MIT */
/* Accepts the findings that baselines list. */
#ifndef VGCL_COMPARE_ACCEPT_H
#define VGCL_COMPARE_ACCEPT_H

#include "model/report.h"

/*
 * Marks the findings that the baselines list as accepted. The findings must have their ids. Entries
 * that no longer occur move from the baselines to `report->gone`. Unless `settings_key` is 0, only
 * findings from runs with those settings are accepted.
 */
void accept_baselines(struct report *report, const GPtrArray *baselines, uint64_t settings_key);

/* Gives the accepted findings VERDICT_SUPPRESSED. Call it after the last accept_baselines(). */
void accept_conclude(struct report *report);

/* Whether any baseline has a finding whose site may be the origin of an uninitialised value. */
bool accept_needs_origins(const GPtrArray *baselines);

#endif
