/* SPDX-License-Identifier: MIT */
/* The source line that a frame points to. */
#ifndef VGCL_MODEL_SOURCE_LINE_H
#define VGCL_MODEL_SOURCE_LINE_H

#include "model/frame.h"

/* Returns it for g_free(), or NULL unless a regular file of sane size has that line. */
char *source_line(const struct frame *frame);

#endif
