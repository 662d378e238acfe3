/* SPDX-License-Identifier: MIT */
/* Decides whether an access lies in its range. */

/* A *rule* packs the region flags that forbid an access, its alignment less 1, and its space. */
#define VGCL_RULE(forbidden, alignment, space) ((forbidden) | ((alignment)-1) << 2 | (space))
#define VGCL_FORBIDDEN(rule) ((rule) & (VGCL_REGION_NO_READ | VGCL_REGION_NO_WRITE))
#define VGCL_ALIGNMENT_MASK(rule) ((rule) >> 2 & 0xfff)

/*
 * The slow path of a check, which records any fault. Returns the work-item's new `faults`, with
 * VGCL_ALLOWED set if the access is to be made after all.
 */
VGCL_RARE ulong vgcl_judge(__global vgcl_report *report, __private vgcl_table *table, ulong faults,
                           uint item, ulong start, ulong extent, uint region, uint skew,
                           uint is_unknown, ulong address, ulong size, uint rule, uint site)
{
    vgcl_range range = vgcl_make(start, rule & 3, extent, region);
    uint mask = VGCL_ALIGNMENT_MASK(rule);
    uint problem = 0;

#if VGCL_HAS_LOOKUPS
    if (is_unknown)
        vgcl_look_up(report, table, &range, address, size, VGCL_FORBIDDEN(rule), rule & 3);
#endif
    ulong distance = address - range.start;
    if ((range.region & VGCL_REGION_UNKNOWN) && (rule & 3) < 2 && address < 4096) {
        range.region = VGCL_REGION_NULL;
        problem = VGCL_PROBLEM_AFTER;
    } else if (range.region & VGCL_REGION_UNKNOWN) {
        bool is_open = !is_unknown || report->is_open || !table || table->is_open;
        problem = is_open ? VGCL_PROBLEM_UNPROVEN : VGCL_PROBLEM_STRAY;
        distance = 0;
    } else if ((long)distance < 0) {
        problem = VGCL_PROBLEM_BEFORE;
        distance = -distance;
    } else if (!vgcl_holds(range, address, size)) {
        problem = VGCL_PROBLEM_AFTER;
        distance += size - range.size;
    } else if (range.region & VGCL_FORBIDDEN(rule)) {
        problem = VGCL_PROBLEM_FORBIDDEN;
    } else if (((distance + skew) & mask) && (address & mask)) {
        problem = VGCL_PROBLEM_MISALIGNED;
        size = mask + 1;
    } else {
        return faults | VGCL_ALLOWED;
    }
    faults = vgcl_record(report, faults, vgcl_fault_at(site, problem, VGCL_KEEPS_ITEM ? item : vgcl_item()),
                         range.region, range.size, distance, vgcl_saturate(size));
    /* Drivers let a kernel violate a buffer's access flags, and programs rely on that. */
    if (problem == VGCL_PROBLEM_UNPROVEN || problem == VGCL_PROBLEM_FORBIDDEN)
        return faults | VGCL_ALLOWED;
    return faults & VGCL_MANY_FAULTS ? faults : faults + VGCL_ONE_FAULT;
}

/* The fast path. Alignment counts from the range's start, as an array's own address is luck. */
VGCL_INLINE bool vgcl_is_plainly_fine(vgcl_range range, ulong address, ulong size, uint rule)
{
    range = vgcl_seen_from(range, address, rule & 3);
    return !(range.region & VGCL_FORBIDDEN(rule)) & vgcl_holds(range, address, size) &
           !(((uint)(address - range.start) + (uint)range.skew) & VGCL_ALIGNMENT_MASK(rule));
}

/* Returns whether to make the access. */
VGCL_INLINE bool vgcl_check(__private vgcl_work *vgcl, vgcl_range range, ulong address, ulong size,
                            uint rule, uint site)
{
    if (__builtin_expect(vgcl_is_plainly_fine(range, address, size, rule), 1))
        return true;
    range = vgcl_seen_from(range, address, rule & 3);
    /* A private array can stay in registers only if just its address's low bits are passed on. */
    if ((rule & 3) == 3 && !range.is_unknown) {
        address -= range.start;
        range.start &= VGCL_ALIGNMENT_MASK(rule);
        address += range.start;
    }
    ulong verdict = vgcl_judge(vgcl->report, VGCL_HAS_LOOKUPS ? vgcl->table : 0, vgcl->faults,
                               VGCL_KEEPS_ITEM ? vgcl->item : 0, range.start,
                               range.size, range.region, (uint)range.skew, range.is_unknown, address,
                               size, rule, site);
    vgcl->faults = verdict & ~VGCL_ALLOWED;
    return verdict >> 63;
}

#define VGCL_CHECK(range, pointer, size, alignment, forbidden, site) \
    vgcl_check(vgcl, range, vgcl_address(pointer), size,             \
               VGCL_RULE(forbidden, (uint)(alignment), vgcl_space(pointer)), site)

/* The check in its hoisted form, for use ahead of a loop or a body. It records nothing. */
#define VGCL_HOISTED_CHECK(range, pointer, forbidden)                     \
    vgcl_is_plainly_fine(range, vgcl_address(pointer), sizeof *(pointer), \
                         VGCL_RULE(forbidden, (uint) __alignof__(*(pointer)), vgcl_space(pointer)))

#define VGCL_INDEX(index, length, array, site) \
    vgcl_check(vgcl, vgcl_make(0, 0, length, (array) << VGCL_REGION_ARRAY_SHIFT), index, 1, 0, site)

/* Moves a loop's counter to its last value. Returns whether it gets there without wrapping. */
#define VGCL_SKIP_TO(counter, first, last) \
    ((counter) = (last), ((counter) == (last)) & ((first) <= (counter)) & ((counter) < 0x40000000))

/* ---- Images. A coordinate is checked as an address in a range of pixels. */

#define VGCL_ADDRESSING \
    (CLK_ADDRESS_CLAMP | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_ADDRESS_REPEAT | CLK_ADDRESS_MIRRORED_REPEAT)
#define VGCL_SAMPLER(bits)                                                                  \
    vgcl_make(0, 0,                                                                         \
              (((bits)&VGCL_ADDRESSING) == CLK_ADDRESS_NONE ? VGCL_SAMPLER_UNCLAMPED : 0) | \
                  ((bits)&CLK_NORMALIZED_COORDS_TRUE ? VGCL_SAMPLER_NORMALISED : 0),        \
              0)

/* A wrapper, since a kernel may hide floor() with a variable of that name. */
VGCL_INLINE float vgcl_floor(float value)
{
    return floor(value);
}

#define VGCL_PIXEL(image, coordinate, extent, site) \
    vgcl_check(vgcl, vgcl_make(0, 0, extent, (image).region), (ulong)(long)(coordinate), 1, 0, site)
#define VGCL_SAMPLE(sampler, coordinate, extent) \
    vgcl_floor((coordinate) * ((sampler).size & VGCL_SAMPLER_NORMALISED ? (float)(extent) : 1.0f))
