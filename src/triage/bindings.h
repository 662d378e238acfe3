/* SPDX-License-Identifier: MIT */
/*
 * Code that calls OpenCL for the program, that no rule names, and that is never the line to fix:
 * the one line through which a binding makes all its calls, and a header-only library.
 */
#ifndef VGCL_TRIAGE_BINDINGS_H
#define VGCL_TRIAGE_BINDINGS_H

#include "triage/judgement.h"

/* Fills in `triage->bindings` from the calls that the tracker has logged. */
void find_bindings(const struct triage *triage);

/* The view of one of the tracker's stacks, with its site outside such code. */
struct view view_of_call(const struct judgement *judgement, const struct stack *call);

/* Whether the frame is a line through which a binding makes its calls. */
bool is_in_binding(const struct judgement *judgement, const struct frame *frame);

#endif
