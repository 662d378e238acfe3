/* SPDX-License-Identifier: MIT */
/* The frames of AddressSanitizer's and LeakSanitizer's stacks. */
#ifndef VGCL_INPUT_SANITIZER_SANITIZER_FRAME_H
#define VGCL_INPUT_SANITIZER_SANITIZER_FRAME_H

#include "model/frame.h"

/* Finds "#N 0x..." after any prefix. Returns where the address starts, or NULL. */
char *sanitizer_find_frame(char *line, unsigned *number);

/* Parses a frame from the address that sanitizer_find_frame() returned. Modifies the text. */
const struct frame *sanitizer_parse_frame(char *address);

#endif
