/* SPDX-License-Identifier: MIT */
#include "tracker/state/extent.h"

struct extent extent_of_range(struct range range)
{
    if (range_is_empty(range))
        return (struct extent){0};
    return (struct extent){~range.start, range.end - range.start, 1, 1, 0, 0};
}

/* Gives RANGE_LIMIT in place of any greater result. */
static uint64_t advance(uint64_t start, uint64_t steps, uint64_t pitch)
{
    uint64_t distance;

    if (__builtin_mul_overflow(steps, pitch, &distance) || start >= RANGE_LIMIT ||
        distance >= RANGE_LIMIT - start)
        return RANGE_LIMIT;
    return start + distance;
}

static void join_rows(struct extent *extent)
{
    if (extent->rows == 1 || extent->row_pitch == extent->width)
        *extent = (struct extent){extent->flipped_start, extent->width * extent->rows,
                                  extent->slices,        1,
                                  extent->slice_pitch,   0};
}

struct extent extent_of_box(uint64_t base, const uint64_t origin[3], const uint64_t region[3],
                            uint64_t row_pitch, uint64_t slice_pitch)
{
    uint64_t row = row_pitch ? row_pitch : region[0];
    uint64_t slice = slice_pitch ? slice_pitch : advance(0, region[1], row);
    uint64_t start =
        advance(advance(advance(base, origin[0], 1), origin[1], row), origin[2], slice);
    uint64_t end =
        advance(advance(advance(start, region[0], 1), region[1] - 1, row), region[2] - 1, slice);

    if (!region[0] || !region[1] || !region[2] || end == RANGE_LIMIT ||
        advance(0, region[1], region[2]) == RANGE_LIMIT)
        return (struct extent){0};
    struct extent extent = {~start, region[0], region[1], region[2], row, slice};
    /* The second time joins what were slices. */
    join_rows(&extent);
    join_rows(&extent);
    return extent;
}

struct range extent_row(const struct extent *extent, uint64_t index)
{
    uint64_t start = ~extent->flipped_start + index / extent->rows * extent->slice_pitch +
                     index % extent->rows * extent->row_pitch;

    return (struct range){start, start + extent->width};
}

struct range extent_span(const struct extent *extent)
{
    if (!extent->rows)
        return (struct range){0, 0};
    return (struct range){~extent->flipped_start,
                          extent_row(extent, extent_row_count(extent) - 1).end};
}
