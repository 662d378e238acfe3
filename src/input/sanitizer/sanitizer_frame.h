/* SPDX-License-Identifier: MIT */
/* The frames of AddressSanitizer's and LeakSanitizer's stacks. */
#ifndef VGCL_INPUT_SANITIZER_SANITIZER_FRAME_H
#define VGCL_INPUT_SANITIZER_SANITIZER_FRAME_H

#include "model/frame.h"

#define SANITIZER_RUNTIME "libasan.so"

/* Finds "#N 0x..." after any prefix. Returns where the address starts, or NULL. */
char *sanitizer_find_frame(char *line, unsigned *number);

/*
 * Changes the text. The runtime's own frames get the names of the functions that they stand in for,
 * and its library as their object even if it was linked statically. `allocates` says that this is
 * the first frame of an allocation or a free.
 */
const struct frame *sanitizer_parse_frame(char *address, bool allocates);

#endif
