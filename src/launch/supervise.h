/* SPDX-License-Identifier: MIT */
/* Starts a process and stays with it: passes signals on, samples it, and shows that it is working.
 */
#ifndef VGCL_LAUNCH_SUPERVISE_H
#define VGCL_LAUNCH_SUPERVISE_H

#include "launch/launch.h"
#include "launch/sampler.h"

struct supervision {
    struct sampler *sampler;
    pid_t pid;
    int wait_status;
};

/* Returns 0 once the process has ended, or the errno that kept it from starting. */
int supervise(const struct launch *launch, char **argv, char **environment,
              struct supervision *run);

#endif
