/* SPDX-License-Identifier: MIT */
/*
 * Numbers frames, alike if no rule can tell them apart, and finds those that a rule's line matches.
 */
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
    const struct frame_set *unnamed; /* matched although the log lacks their symbol or object */
};

struct frame_index *frame_index_new(void);
void frame_index_free(struct frame_index *index);

/* Returns the frame's number, from 1 up. Must not be called after the first search. */
guint frame_index_add(struct frame_index *index, const struct frame *frame);

/* Returns the frames that a fun:, obj: or src: line matches. The line must outlive the index. */
struct line_frames frame_index_search(struct frame_index *index, struct supp_line *line,
                                      enum doubt doubt);

#endif
