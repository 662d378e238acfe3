/* SPDX-License-Identifier: MIT */
/* Samples live objects and resident memory as a native run goes on, in bounded space. */
#ifndef VGCL_LAUNCH_SAMPLER_H
#define VGCL_LAUNCH_SAMPLER_H

#include "model/log.h"

#include <sys/types.h>

struct sampler {
    const char *directory;
    struct log *log;    /* gets the resident memory */
    GHashTable *series; /* counter name -> GArray of struct sample */
    double interval;    /* seconds; it doubles whenever the samples are thinned */
};

/* The directory and the log are borrowed. */
struct sampler *sampler_new(const char *directory, struct log *log);
void sampler_free(struct sampler *sampler);

void sampler_take(struct sampler *sampler, pid_t main_pid, double seconds);

#endif
