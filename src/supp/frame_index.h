/* SPDX-License-Identifier: MIT */
/* Gives one number to frames that no rule can tell apart, and finds those that a line matches. */
#ifndef VGCL_SUPP_FRAME_INDEX_H
#define VGCL_SUPP_FRAME_INDEX_H

#include "supp/match.h"

struct frame_index;

struct frame_set {
    GArray *numbers; /* of guint, in ascending order */
    size_t uses;     /* how often frames with those numbers were added */
};

/* The two sets are disjoint, and belong to the index. */
struct line_frames {
    const struct frame_set *named;
    const struct frame_set *unnamed; /* where the log lacks what the line asks about */
};

struct frame_index *frame_index_new(void);
void frame_index_free(struct frame_index *index);

/* Returns the frame's number, from 1 up. Not after the first search. */
guint frame_index_add(struct frame_index *index, const struct frame *frame);

/* For a fun:, obj: or src: line, which must outlive the index. */
struct line_frames frame_index_search(struct frame_index *index, struct supp_line *line,
                                      enum doubt doubt);

#endif
