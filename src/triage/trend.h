/* SPDX-License-Identifier: MIT */
/* Tells steady growth from warming up, noise and tearing down. */
#ifndef VGCL_TRIAGE_TREND_H
#define VGCL_TRIAGE_TREND_H

#include "model/tracking.h"

struct trend {
    double per_minute; /* 0 unless the value kept rising */
    uint64_t peak;
};

/* Both take an array of struct sample, in order of time. */
struct trend trend_of_objects(const GArray *samples);
struct trend trend_of_memory(const GArray *samples);

#endif
