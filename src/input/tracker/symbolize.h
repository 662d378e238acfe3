/* SPDX-License-Identifier: MIT */
/* Turns addresses into frames with libdw, named as Valgrind would name them. */
#ifndef VGCL_INPUT_TRACKER_SYMBOLIZE_H
#define VGCL_INPUT_TRACKER_SYMBOLIZE_H

#include "model/frame.h"

struct symbolizer;

struct symbolizer *symbolizer_new(void);
void symbolizer_free(struct symbolizer *symbolizer);

/*
 * Both return a build id in hexadecimal, interned, or NULL if there is none. `object` must be
 * interned.
 */
const char *build_id_text(const unsigned char *bytes, size_t size);
const char *symbolizer_build_id(struct symbolizer *symbolizer, const char *object);

/*
 * Appends the frames at bare->offset in bare->object, which must be interned; inlined frames come
 * first. Frames with no line keep the offset and build id. If the object cannot be read, appends
 * only `bare`.
 */
void symbolize(struct symbolizer *symbolizer, const struct frame *bare, GPtrArray *frames);

#endif
