/* SPDX-License-Identifier: MIT */
/*
 * Code shared by the three ways of intercepting OpenCL calls. A call may pass through several:
 *
 *   preload.c  exports OpenCL's functions, for programs that link to a loader;
 *   dlsym.c    hands out wrappers, for programs that open a loader with dlopen();
 *   layer.c    is a layer, for programs that do neither, as with a static loader.
 */
#ifndef VGCL_TRACKER_ATTACH_LOADER_H
#define VGCL_TRACKER_ATTACH_LOADER_H

#include "tracker/core/wrappers.h"
#include "tracker/log_format.h"
#include "tracker/stack/library.h"

/*
 * A binding whose target is `function`, with the functions of `library` for the tracker's own
 * OpenCL calls.
 */
struct binding loader_bind(const struct library *library, uintptr_t function);

/* Logs a deed of the library at this address, so that vgcl can tell whether calls escaped. */
void loader_note(uintptr_t address, enum track_deed deed);

#endif
