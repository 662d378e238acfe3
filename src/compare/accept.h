/* SPDX-License-Identifier: MIT */
/* Accepts the findings that a baseline lists. */
#ifndef VGCL_COMPARE_ACCEPT_H
#define VGCL_COMPARE_ACCEPT_H

#include "model/report.h"

/* The findings must have their ids. Entries that no longer occur move from the baseline to the
 * report. */
void accept_baseline(struct report *report, struct report *baseline);

#endif
