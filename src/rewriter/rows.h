/* SPDX-License-Identifier: MIT */
/*
 * In m[r][c], an index c beyond its row reaches the next row, and so stays within the range of m.
 * Such an index is checked against the row's length as well. m[0][c] is not, since kernels walk a
 * whole array that way.
 */
#ifndef VGCL_REWRITER_ROWS_H
#define VGCL_REWRITER_ROWS_H

#include "rewriter/emit.h"

/* The place that is read or written through this one, such as m[r][c].x for m[r]; or NULL. */
const struct node *accessed_part(const struct node *place);

/* Whether the subscript indexes a row, and no hoisted check covers that index. */
bool needs_row_check(const struct node *subscript);

/* Returns the hoisted form of the row checks of an accessed place, each preceded by " & ". */
const char *hoisted_row_checks(struct scope *scope, struct node *place);

#endif
