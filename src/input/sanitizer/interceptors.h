/* SPDX-License-Identifier: MIT */
/* Tells the frames of a sanitizer's runtime from the program's, which may be in the same file. */
#ifndef VGCL_INPUT_SANITIZER_INTERCEPTORS_H
#define VGCL_INPUT_SANITIZER_INTERCEPTORS_H

#include "model/frame.h"

#define SANITIZER_RUNTIME "libasan.so"

/*
 * Replaces the runtime's frames in an array of struct frame, innermost first. Each replacement is
 * named after the intercepted function, and has SANITIZER_RUNTIME as its object. `allocates` says
 * that the stack is of an allocation or a free.
 */
void interceptors_mark(GPtrArray *frames, bool allocates);

#endif
