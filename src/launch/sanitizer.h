/* SPDX-License-Identifier: MIT */
/* Programs that were built with AddressSanitizer or LeakSanitizer, which Valgrind cannot run. */
#ifndef VGCL_LAUNCH_SANITIZER_H
#define VGCL_LAUNCH_SANITIZER_H

#include "launch/launch.h"

/*
 * Adds the sanitizer options that send full reports to the run's directory. Takes ownership of the
 * environment, and returns the changed one.
 */
char **sanitizer_adjust_environment(char **environment, const struct run *run);

/*
 * Symbolises the sanitizer's logs while the binaries still exist, and prints their messages that
 * belong to no report. Clears the exit status if it only reflects an error in those logs. Records
 * which processes were checked for leaks, so run->trackings must have been read already.
 */
void sanitizer_conclude(const struct run *run, struct launch_result *result);

#endif
