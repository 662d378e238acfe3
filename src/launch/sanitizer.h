/* SPDX-License-Identifier: MIT */
/* Programs that were built with AddressSanitizer or LeakSanitizer, which Valgrind cannot run. */
#ifndef VGCL_LAUNCH_SANITIZER_H
#define VGCL_LAUNCH_SANITIZER_H

#include "launch/launch.h"

/*
 * Takes an environment over, and adds the options that send
 * whole reports to the run's directory.
 */
char **sanitizer_adjust_environment(char **environment, const struct run *run);

/*
 * Symbolises the logs while the binaries are at hand, and passes on what else they have for the
 * user. Clears a status that only stands for an error in them. Notes in the run, which has its
 * trackings by now, which processes the logs show to have been checked for leaks.
 */
void sanitizer_conclude(const struct run *run, struct launch_result *result);

#endif
