/* SPDX-License-Identifier: MIT */
/* The bytes of a transfer: slices of rows, perhaps with gaps between them. */
#ifndef VGCL_TRACKER_STATE_EXTENT_H
#define VGCL_TRACKER_STATE_EXTENT_H

#include "tracker/state/ranges.h"

/* With more rows than this, a check treats an extent as one range, or counts a miss. */
#define MOST_ROWS (1U << 20)

/* A zeroed extent is empty. */
struct extent {
    uint64_t flipped_start; /* inverted, so that it keeps no lost block reachable */
    uint64_t width;
    uint64_t rows; /* in each slice */
    uint64_t slices;
    uint64_t row_pitch;
    uint64_t slice_pitch;
};

struct extent extent_of_range(struct range range);

/*
 * `origin` and `region` each give bytes, rows and slices. A pitch of 0 means that there are no
 * gaps. Adjacent rows are merged. The result is empty if it would pass RANGE_LIMIT.
 */
struct extent extent_of_box(uint64_t base, const uint64_t origin[3], const uint64_t region[3],
                            uint64_t row_pitch, uint64_t slice_pitch);

/* The range from the extent's first byte to its last, including the gaps. */
struct range extent_span(const struct extent *extent);

static inline uint64_t extent_row_count(const struct extent *extent)
{
    return extent->rows * extent->slices;
}

struct range extent_row(const struct extent *extent, uint64_t index);

/*
 * The first run of bytes in both extents, or an empty range. An extent's own rows must not overlap
 * each other.
 */
struct range extent_first_overlap(const struct extent *a, const struct extent *b);

static inline struct extent extent_moved(struct extent extent, uint64_t distance)
{
    extent.flipped_start -= distance;
    return extent;
}

#endif
