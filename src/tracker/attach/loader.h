/* SPDX-License-Identifier: MIT */
/*
 * What the ways of attaching share. There are three, and a call may pass more than one:
 *
 *   preload.c  exports OpenCL's functions, for programs that link to a loader;
 *   dlsym.c    hands out wrappers, for programs that open one;
 *   layer.c    is a layer, for those that do neither, as with a static loader.
 */
#ifndef VGCL_TRACKER_ATTACH_LOADER_H
#define VGCL_TRACKER_ATTACH_LOADER_H

#include "tracker/core/wrappers.h"
#include "tracker/log_format.h"
#include "tracker/stack/library.h"

/* A binding to one of this library's functions. */
struct binding loader_bind(const struct library *library, uintptr_t function);

/* Notes what the library with this address has done, so that vgcl can tell if calls escaped. */
void loader_note(uintptr_t address, enum track_deed deed);

#endif
