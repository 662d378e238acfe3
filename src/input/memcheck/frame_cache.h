/* SPDX-License-Identifier: MIT */
/* Remembers which frame a piece of a log stands for, so that it is parsed only once. */
#ifndef VGCL_INPUT_MEMCHECK_FRAME_CACHE_H
#define VGCL_INPUT_MEMCHECK_FRAME_CACHE_H

#include "model/frame.h"

struct frame_cache;

struct frame_cache *frame_cache_new(void);
void frame_cache_free(struct frame_cache *cache);

/*
 * Returns the slot for these bytes, valid until the next call. The slot holds NULL until the caller
 * fills it.
 */
const struct frame **frame_cache_slot(struct frame_cache *cache, const char *bytes, size_t length);

#endif
