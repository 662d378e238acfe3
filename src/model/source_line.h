/* SPDX-License-Identifier: MIT */
/* The source line that a frame points to. For one thread at a time. */
#ifndef VGCL_MODEL_SOURCE_LINE_H
#define VGCL_MODEL_SOURCE_LINE_H

#include "model/frame.h"

/* Returns it for g_free(), or NULL unless a regular file of sane size has that line. */
char *source_line(const struct frame *frame);

/* A hash of that line without its spaces, or 0. Users store it. */
uint64_t source_line_hash(const struct frame *frame);

/* Whether any line of the frame's file has this hash. */
bool source_file_has_line(const struct frame *frame, uint64_t hash);

/* Frees what is known of the files. */
void source_line_forget(void);

#endif
