/* SPDX-License-Identifier: MIT */
/* Turns addresses into frames with libdw, named as Valgrind would name them. */
#ifndef VGCL_INPUT_TRACKER_SYMBOLIZE_H
#define VGCL_INPUT_TRACKER_SYMBOLIZE_H

#include "model/frame.h"

struct symbolizer;

struct symbolizer *symbolizer_new(void);
void symbolizer_free(struct symbolizer *symbolizer);

/*
 * Appends the frames at `ip`, inlined ones first. `object` was loaded with `bias` added to its
 * addresses. If it cannot be read, the one frame has only its object and address.
 */
void symbolize(struct symbolizer *symbolizer, const char *object, uint64_t bias, uint64_t ip,
               GPtrArray *frames);

#endif
