/* SPDX-License-Identifier: MIT */
#include "tracker/state/extent.h"

struct extent extent_of_range(struct range range)
{
    if (range_is_empty(range))
        return (struct extent){0};
    return (struct extent){~range.start, range.end - range.start, 1, 1, 0, 0};
}

/* Returns start + steps * pitch, saturating at RANGE_LIMIT. */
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
    /* The first call may turn slices into rows, which the second call then joins. */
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

/*
 * The first row that ends after `address`, or an empty range. `address` must not lie before the
 * extent.
 */
static struct range row_from(const struct extent *extent, uint64_t address)
{
    uint64_t offset = address - ~extent->flipped_start;
    uint64_t slice = extent->slices > 1 && extent->slice_pitch ? offset / extent->slice_pitch : 0;
    uint64_t within = offset - slice * extent->slice_pitch;
    uint64_t row = extent->rows > 1 && extent->row_pitch ? within / extent->row_pitch : 0;

    if (slice >= extent->slices)
        return (struct range){0, 0};
    row += within - row * extent->row_pitch >= extent->width;
    uint64_t index = slice * extent->rows + (row < extent->rows ? row : extent->rows);
    return index < extent_row_count(extent) ? extent_row(extent, index) : (struct range){0, 0};
}

static bool repeats_every(const struct extent *extent, uint64_t pitch)
{
    return extent->row_pitch % pitch == 0 && extent->slice_pitch % pitch == 0;
}

/* A shortcut for tiles side by side in one matrix, which saves comparing them row by row. */
static bool are_in_other_columns(const struct extent *a, const struct extent *b)
{
    uint64_t pitch = a->row_pitch;

    if (!pitch || !repeats_every(a, pitch) || !repeats_every(b, pitch))
        return false;
    uint64_t distance = (~b->flipped_start % pitch + pitch - ~a->flipped_start % pitch) % pitch;
    return distance >= a->width && distance + b->width <= pitch;
}

struct range extent_first_overlap(const struct extent *a, const struct extent *b)
{
    struct range rest = range_intersection(extent_span(a), extent_span(b));

    if (range_is_empty(rest) || are_in_other_columns(a, b))
        return (struct range){0, 0};
    while (!range_is_empty(rest)) {
        struct range both = range_intersection(row_from(a, rest.start), row_from(b, rest.start));
        if (!range_is_empty(both))
            return both;
        if (!both.end || both.start <= rest.start)
            break;
        rest.start = both.start;
    }
    return (struct range){0, 0};
}
