/* SPDX-License-Identifier: MIT */
/* Tells steady growth from warming up, noise and tearing down. */
#ifndef VGCL_TRIAGE_TREND_H
#define VGCL_TRIAGE_TREND_H

#include "model/tracking.h"

struct trend {
    double per_minute; /* 0 unless the value kept rising */
    uint64_t peak;
};

/* Both functions take an array of struct sample, in order of time. */
struct trend trend_of_objects(const GArray *samples);

/* A kernel compiler's memory rises in steps, so samples up to `last_build` seconds are ignored. */
struct trend trend_of_memory(const GArray *samples, double last_build);

#endif
