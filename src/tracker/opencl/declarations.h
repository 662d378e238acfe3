/* SPDX-License-Identifier: MIT */
/* What a kernel is called, and what it declares of its arguments. */
#ifndef VGCL_TRACKER_OPENCL_DECLARATIONS_H
#define VGCL_TRACKER_OPENCL_DECLARATIONS_H

#include "tracker/opencl/binding.h"
#include "tracker/state/kernels.h"

/* Returns the kernel's facts. It asks the driver the first time, so the caller holds no lock. */
struct kernel_facts declarations_learn(const struct loader *loader, uintptr_t kernel);

/* A program is being built, so its handle may stand for other kernels than it did. */
void declarations_expire(void);

#endif
