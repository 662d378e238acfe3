/* SPDX-License-Identifier: MIT */
/*
 * AddressSanitizer unwinds the stack in every malloc() and free(). Drivers keep no frame pointers,
 * so the sanitizer has to use libgcc's unwinder, which decodes each frame's rule anew every time.
 * This file gives the sanitizer the same addresses from cached rules.
 */
#ifndef VGCL_TRACKER_STACK_BACKTRACE_H
#define VGCL_TRACKER_STACK_BACKTRACE_H

#include "tracker/stack/library.h"

/*
 * Redirects the sanitizer's unwinding. `runtime` is the library or executable that holds the
 * sanitizer. Other code in `runtime` still gets libgcc's unwinder, and so does the sanitizer on a
 * system where the cached rules are not supported.
 */
void backtrace_speed_up(const struct library *runtime);

#endif
