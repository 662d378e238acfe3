/* SPDX-License-Identifier: MIT */
/* Accepts the findings that baselines list. */
#ifndef VGCL_COMPARE_ACCEPT_H
#define VGCL_COMPARE_ACCEPT_H

#include "model/report.h"

/*
 * The findings must have their ids. Entries that no longer occur move from the baselines to the
 * report. A key other than 0 limits it to the findings of runs with those settings.
 */
void accept_baselines(struct report *report, const GPtrArray *baselines, uint64_t settings_key);

/* Once all baselines have had their turn: gives what they accept its verdict. */
void accept_conclude(struct report *report);

/* Whether one has a finding whose line may have come from the origin of an uninitialised value. */
bool accept_needs_origins(const GPtrArray *baselines);

#endif
