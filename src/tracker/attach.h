/* SPDX-License-Identifier: MIT */
/*
 * The two ways in. vgcl names this library in both OPENCL_LAYERS and LD_PRELOAD. If the loader
 * takes it as a layer, the preloaded entry points only pass calls on, so none is counted twice.
 */
#ifndef VGCL_TRACKER_ATTACH_H
#define VGCL_TRACKER_ATTACH_H

#include <stdbool.h>

typedef void (*any_function)(void);

void attach_as_layer(void);

/* Whether the preloaded entry points have to do the tracking. */
bool attach_by_preload(void);

/* Whether the OpenCL library is an ICD loader, so that handles start with a dispatch table. */
bool attach_found_loader(void);

/* The OpenCL library's own function of this name, or NULL. `cache` remembers it. */
any_function attach_next(const char *name, any_function *cache);

#endif
