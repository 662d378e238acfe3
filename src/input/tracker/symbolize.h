/* SPDX-License-Identifier: MIT */
/* Turns addresses into frames with libdw, named as Valgrind would name them. */
#ifndef VGCL_INPUT_TRACKER_SYMBOLIZE_H
#define VGCL_INPUT_TRACKER_SYMBOLIZE_H

#include "model/frame.h"

struct symbolizer;

struct symbolizer *symbolizer_new(void);
void symbolizer_free(struct symbolizer *symbolizer);

/* Both give hexadecimal, interned, or NULL if there is no build id. `object` is interned. */
const char *build_id_text(const unsigned char *bytes, size_t size);
const char *symbolizer_build_id(struct symbolizer *symbolizer, const char *object);

/*
 * Appends the frames at the offset in the interned object of `bare`, inlined ones first. Those with
 * no line keep its offset and build id. If the object cannot be read, that frame is the only one.
 */
void symbolize(struct symbolizer *symbolizer, const struct frame *bare, GPtrArray *frames);

#endif
