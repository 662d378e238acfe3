/* SPDX-License-Identifier: MIT */
/* Attaches shadows to ranges, and locates an access in its shadow. Empty without shadows. */
#if VGCL_IS_SHADOWED

/* A slot's header has a count of finished work-items, three votes, and four words per bypass. */
#define VGCL_HEADER(vgcl) ((volatile __global uint *)((vgcl)->slot.arena + (vgcl)->slot.start))
#define VGCL_HEADER_VOTES 2
#define VGCL_HEADER_BYPASSES 8

VGCL_INLINE vgcl_range vgcl_in_slot(vgcl_slot slot, vgcl_range range, uint offset)
{
    uint start = slot.start + VGCL_HEADER_WORDS;
    uint cells = start + (VGCL_UNWRITTEN ? slot.local_size / 8 : 0);
    vgcl_shadow shadow = {slot.start ? (__global uchar *)(slot.arena + start) + offset : 0,
                          slot.start ? cells + (offset >> slot.local_shift) * VGCL_CELL_WORDS : 0,
                          ~0U, slot.local_shift, true};

    range.shadow = shadow;
    return range;
}

/* For global memory that the host has given no cells. A write to it is reported as a miss. */
VGCL_INLINE vgcl_range vgcl_without_cells(vgcl_range range)
{
    range.shadow.cells = 1;
    return range;
}

/*
 * Attaches an argument's shadow, given as a struct rewrite_shadow. A kernel that calls another
 * passes a shadow in the same form, with bit 3 of `w` set for local memory.
 */
VGCL_INLINE vgcl_range vgcl_with_shadow(vgcl_slot slot, vgcl_range range, __global uchar *written,
                                        uint4 given)
{
    vgcl_shadow shadow = {written ? written + given.x : written, given.y, given.z, given.w & 3,
                          given.w >> 3};

    if (given.w == VGCL_SHADOW_IS_LOCAL)
        return vgcl_in_slot(slot, range, given.x);
    range.shadow = shadow;
    return range;
}

VGCL_INLINE uint4 vgcl_pack_shadow(vgcl_range range)
{
    vgcl_shadow shadow = range.shadow;
    uint skew = min(vgcl_saturate(range.skew), shadow.followed);

    return (uint4)((uint)range.skew,
                   shadow.cells ? shadow.cells + (skew >> shadow.shift) * VGCL_CELL_WORDS : 0,
                   shadow.followed - skew, shadow.shift | shadow.is_local << 3);
}

#define VGCL_MORE_PARAMETERS(n) , uint vgcl_region_##n, __global uchar *vgcl_written_##n, uint4 vgcl_shadow_##n
#define VGCL_MORE_ARGUMENTS(range) , (range).region, (range).shadow.written, vgcl_pack_shadow(range)
#define VGCL_GIVEN(range, n) vgcl_with_shadow(vgcl->slot, range, vgcl_written_##n, vgcl_shadow_##n)
#define VGCL_LOCAL(range, offset) (vgcl_is_launched ? vgcl_in_slot(vgcl->slot, range, offset) : range)
#define VGCL_STATIC(range) vgcl_without_cells(range)

/* An access that is in range. */
typedef struct {
    vgcl_range range;
    ulong offset; /* from the start of the shadow */
} vgcl_place;

#if VGCL_HAS_LOOKUPS
VGCL_RARE void vgcl_find_range(__global vgcl_report *report, __private vgcl_table *table,
                               ulong address, uint space, __private vgcl_range *found)
{
    vgcl_range range = VGCL_UNKNOWN;

    vgcl_look_up(report, table, &range, address, 1, 0, space);
    range.shadow.cells |= !(range.region & (VGCL_REGION_ARGUMENT | VGCL_REGION_ARRAY)) && !space;
    *found = range;
}
#endif

VGCL_INLINE void vgcl_locate(__private vgcl_work *vgcl, __private vgcl_place *place,
                             vgcl_range range, ulong address, uint space)
{
#if VGCL_HAS_LOOKUPS
    if (range.is_unknown) {
        vgcl_range found;
        vgcl_find_range(vgcl->report, vgcl->table, address, space, &found);
        range = found;
    }
#endif
    place->range = vgcl_seen_from(range, address, space);
    place->offset = address - place->range.start + range.skew;
}

VGCL_INLINE void vgcl_note_at(__private vgcl_work *vgcl, vgcl_place place, ulong offset, uint site,
                              uint problem)
{
    vgcl_note(vgcl, site, site, problem, place.range.region, place.range.size,
              place.offset + offset - place.range.skew);
}

#define VGCL_AT(name, range, pointer) \
    vgcl_place name;                  \
    vgcl_locate(vgcl, &name, range, VGCL_WHERE(pointer));

#else
#define VGCL_MORE_PARAMETERS(n) , uint vgcl_region_##n
#define VGCL_MORE_ARGUMENTS(range) , (range).region
#define VGCL_GIVEN(range, n) range
#define VGCL_LOCAL(range, offset) range
#define VGCL_STATIC(range) range
#define VGCL_AT(name, range, pointer)
#endif
