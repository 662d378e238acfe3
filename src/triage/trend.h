/* SPDX-License-Identifier: MIT */
/* Tells steady growth from warming up, noise and tearing down. */
#ifndef VGCL_TRIAGE_TREND_H
#define VGCL_TRIAGE_TREND_H

#include "model/tracking.h"

struct trend {
    double per_minute; /* 0 unless the value kept rising */
    uint64_t peak;
};

/* This and the next take an array of struct sample, in order of time. */
struct trend trend_of_objects(const GArray *samples);

/* A compiler takes its memory in steps, so the time up to `last_build` does not count. */
struct trend trend_of_memory(const GArray *samples, double last_build);

#endif
