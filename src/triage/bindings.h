/* SPDX-License-Identifier: MIT */
/*
 * Detects code that calls OpenCL on the program's behalf, but that no ownership rule names: the
 * single line through which a language binding makes all its calls, and header-only libraries. Such
 * code is never the line to fix.
 */
#ifndef VGCL_TRIAGE_BINDINGS_H
#define VGCL_TRIAGE_BINDINGS_H

#include "triage/judgement.h"

/* Fills in `triage->bindings` from the calls that the tracker has logged. */
void find_bindings(const struct triage *triage);

/* Returns the view of a stack from the tracker, with the site moved out of such code. */
struct view view_of_call(const struct judgement *judgement, const struct stack *call);

/* Whether the frame is a line through which a binding makes its calls. */
bool is_in_binding(const struct judgement *judgement, const struct frame *frame);

#endif
