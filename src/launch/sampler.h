/* SPDX-License-Identifier: MIT */
/* Samples live objects and resident memory as a native run goes on, in bounded space. */
#ifndef VGCL_LAUNCH_SAMPLER_H
#define VGCL_LAUNCH_SAMPLER_H

#include "model/run.h"

#include <sys/types.h>

struct sampler {
    struct run *run;      /* gets the samples */
    double interval;      /* seconds; it doubles whenever the samples are thinned */
    uint64_t programs;    /* number of cl_programs created up to the last sample */
    uint64_t objects;     /* the same, for all OpenCL objects */
    double last_creation; /* when `objects` last rose */
};

/* The run is borrowed. */
struct sampler *sampler_new(struct run *run);
void sampler_free(struct sampler *sampler);

void sampler_take(struct sampler *sampler, pid_t main_pid, double seconds);

#endif
