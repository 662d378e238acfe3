/* SPDX-License-Identifier: MIT */
/* What is new, fixed and growing between two runs. */
#ifndef VGCL_COMPARE_DIFF_H
#define VGCL_COMPARE_DIFF_H

#include "owners/classifier.h"

/*
 * Turns `newer` into the comparison: marks its findings as new or grown, and moves the fixed
 * findings over from `older`. `iterations` holds the older and the newer run's numbers of
 * iterations, or zeros. `classifier` is the newer report's, or NULL if that report was read from
 * JSON.
 */
void diff_reports(struct report *older, struct report *newer, const uint64_t iterations[2],
                  struct classifier *classifier);

#endif
