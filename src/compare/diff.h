/* SPDX-License-Identifier: MIT */
/* What is new, fixed and growing between two runs. */
#ifndef VGCL_COMPARE_DIFF_H
#define VGCL_COMPARE_DIFF_H

#include "owners/classifier.h"

/*
 * Turns `newer` into the comparison: marks its findings, and moves the fixed ones over from
 * `older`. `iterations` holds the two runs' counts, or zeros. `classifier` is that of `newer`, or
 * NULL if it was read from JSON.
 */
void diff_reports(struct report *older, struct report *newer, const uint64_t iterations[2],
                  struct classifier *classifier);

#endif
