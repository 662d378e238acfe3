/* SPDX-License-Identifier: MIT */
/*
 * Finds the lines of a set that match every frame that a given line does, without trying all pairs.
 */
#ifndef VGCL_SUPP_LINE_INDEX_H
#define VGCL_SUPP_LINE_INDEX_H

#include "supp/set.h"

struct line_index;

struct line_index *line_index_new(const struct supp_set *set);
void line_index_free(struct line_index *index);

/* Whether `wide` matches every frame that `narrow` does. Neither may be "...". */
bool line_covers(const struct supp_line *wide, const struct supp_line *narrow);

/* The other lines, with wildcards, that cover `line`; or NULL if none. The index owns the array. */
const GPtrArray *line_index_coverers(struct line_index *index, const struct supp_line *line);

#endif
