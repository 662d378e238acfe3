/* SPDX-License-Identifier: MIT */
/*
 * AddressSanitizer takes a stack in every malloc() and free(). Drivers keep no frame pointers, so
 * it has to use libgcc's unwinder, which decodes each frame's rule anew every time. This file gives
 * the sanitizer the same addresses from cached rules.
 */
#ifndef VGCL_TRACKER_STACK_BACKTRACE_H
#define VGCL_TRACKER_STACK_BACKTRACE_H

#include "tracker/stack/library.h"

/*
 * `runtime` is the library or executable that holds the sanitizer. Any other code in it still gets
 * libgcc's unwinder, and so does the sanitizer on a system that has no quicker way.
 */
void backtrace_speed_up(const struct library *runtime);

#endif
