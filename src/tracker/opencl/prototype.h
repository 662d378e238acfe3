/* SPDX-License-Identifier: MIT */
/*
 * Reads a kernel's parameter list in OpenCL C, for drivers that will not describe it. Macros are
 * not expanded, so whatever they hide stays unknown.
 */
#ifndef VGCL_TRACKER_OPENCL_PROTOTYPE_H
#define VGCL_TRACKER_OPENCL_PROTOTYPE_H

#include "tracker/state/kernels.h"

/*
 * Fills in `signature->declarations` from each definition of `name` in the source that has
 * `signature->count` parameters. Where definitions differ, as under #if, keeps only what cannot
 * lead to a false finding.
 */
void prototype_read(const char *source, const char *name, struct signature *signature);

/* The size of a built-in scalar or vector type, or 0. */
uint16_t prototype_size_of(const char *type);

#endif
