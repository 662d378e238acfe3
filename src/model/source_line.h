/* SPDX-License-Identifier: MIT */
/* Reads the source line that a frame points to. Not thread-safe. */
#ifndef VGCL_MODEL_SOURCE_LINE_H
#define VGCL_MODEL_SOURCE_LINE_H

#include "model/frame.h"

/*
 * Returns the line's text for g_free(), or NULL unless a regular file of sane size has that line.
 */
char *source_line(const struct frame *frame);

/*
 * Returns a hash of the line without its spaces, or 0. Baselines store it, so it must not change.
 */
uint64_t source_line_hash(const struct frame *frame);

/* Whether any line of the frame's file has this hash. */
bool source_file_has_line(const struct frame *frame, uint64_t hash);

/* Frees the cached information about source files. */
void source_line_forget(void);

#endif
