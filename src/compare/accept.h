/* SPDX-License-Identifier: MIT */
/* Accepts the findings that a baseline lists. */
#ifndef VGCL_COMPARE_ACCEPT_H
#define VGCL_COMPARE_ACCEPT_H

#include "model/report.h"

/*
 * The findings must have their ids. Entries that no longer occur move from the baseline to the
 * report. A key other than 0 limits it to the findings of runs with those settings.
 */
void accept_baseline(struct report *report, struct report *baseline, uint64_t settings_key);

/* Whether it has a finding whose line may have come from the origin of an uninitialised value. */
bool accept_needs_origins(const struct report *baseline);

#endif
