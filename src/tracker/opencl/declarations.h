/* SPDX-License-Identifier: MIT */
/* Finds out a kernel's name and the declarations of its parameters. */
#ifndef VGCL_TRACKER_OPENCL_DECLARATIONS_H
#define VGCL_TRACKER_OPENCL_DECLARATIONS_H

#include "tracker/opencl/binding.h"
#include "tracker/state/kernels.h"

/* Returns the kernel's facts. Asks the driver the first time, so the caller must hold no lock. */
struct kernel_facts declarations_learn(const struct loader *loader, uintptr_t kernel);

/*
 * Invalidates the cached signatures. Call it when a program is created or built, since its handle
 * may then stand for different kernels.
 */
void declarations_expire(void);

#endif
