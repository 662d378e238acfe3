/* SPDX-License-Identifier: MIT */
/*
 * The memory that each pointer may reach. Every rewritten program starts with this file, and then
 * the others of this folder. They have to compile as OpenCL C 1.1, with any vendor's version of
 * Clang. tracker/rewrite_format.h explains the constants and the report.
 *
 * Oclgrind cannot run an inlined function that both follows a pointer and returns a structure.
 * rusticl takes very long over a structure that has padding, or is initialised only in part.
 */
#define VGCL_IS_SHADOWED (VGCL_UNWRITTEN | VGCL_RACES)

#if __OPENCL_C_VERSION__ >= 120
#define VGCL_PRIVATE static
#else
#define VGCL_PRIVATE
#endif
#if VGCL_IS_OPTIMISED
#define VGCL_INLINE VGCL_PRIVATE __attribute__((always_inline))
#else
#define VGCL_INLINE VGCL_PRIVATE
#endif
#define VGCL_RARE VGCL_PRIVATE __attribute__((noinline))

typedef struct {
    uint key, flipped_region, flipped_other, accesses, items, flipped_first_item, flipped_nearest;
    uint farthest, width, item, other_item, unused;
    ulong size, distance;
} vgcl_entry;

typedef struct {
    uint is_full, is_open;
    ulong block_count;
    vgcl_entry entries[VGCL_REPORT_ENTRIES];
} vgcl_report;

/* The shadow of some memory, for the unwritten and race checks. See struct rewrite_shadow. */
typedef struct {
    __global uchar *written; /* null if all of the memory is written */
    uint cells, followed, shift, is_local;
} vgcl_shadow;

typedef struct {
    ulong start, size;
    ulong skew; /* for a member array: its offset from the start of the whole object */
    uint region, space;
    /* A compile-time constant, unlike `region`, so that a driver can optimise the lookup away. */
    uint is_unknown;
    uint unused;
#if VGCL_IS_SHADOWED
    vgcl_shadow shadow;
#endif
} vgcl_range;

/* Pointers that a work-item can store and still get their ranges back. Each costs private memory. */
#define VGCL_MOST_STORED 16

/*
 * A work-item's table. `ranges` has the ranges of the pointers that it may load from memory or make
 * from integers. `stored` has the exact pointers that it has stored, and is void once there are too
 * many or one has been changed in place. `is_open` means that some valid memory may be missing.
 */
typedef struct {
    uint count, is_open, stored_count;
    vgcl_range ranges[VGCL_TABLE_SIZE + 1];
    ulong stored[VGCL_MOST_STORED];
    vgcl_range stored_ranges[VGCL_MOST_STORED];
} vgcl_table;

/* A work-group's part of the arena. */
typedef struct {
    __global ulong *arena;
    uint start; /* its first word in the arena, or 0 if the group has no slot */
    uint lock, local_size, local_shift;
} vgcl_slot;

/*
 * The state of a work-item. `faults` has a bit for each entry of the report that has counted this
 * work-item, and above those a count of its skipped accesses.
 */
typedef struct {
    __global vgcl_report *report;
    __private vgcl_table *table;
    ulong faults;
    uint item; /* see VGCL_KEEPS_ITEM */
#if VGCL_IS_SHADOWED
    vgcl_slot slot;
    uint local_id, local_count;

    /* For the race check. `number` is 0 if the launch has too many work-items. */
    uint number, first_number, id_bits, sub_group_bits, is_fenced;
    uint local_epoch, global_epoch, local_sub_epoch, global_sub_epoch, waits[VGCL_CHANNELS];
    uint copies, copy_digest, copy_site; /* since the last wait */
    uint group;
    uint4 group_size, global_size;
    uint votes, lost_votes, bypasses[VGCL_BYPASSES + 1], arrivals[VGCL_BYPASSES + 1];
#endif
} vgcl_work;

#define VGCL_ONE_FAULT (1UL << VGCL_REPORT_ENTRIES)
/* A skipped read gives 0, so a loop may never end. After this many faults, loops are left. */
#define VGCL_MANY_FAULTS (VGCL_ONE_FAULT << 13)
#define VGCL_LOST (1UL << 62) /* the group has diverged, so later faults are only consequences */
#define VGCL_ALLOWED (1UL << 63)

/* Ends a search after many faults, as the 0 of a skipped read could keep it going for ever. */
#define VGCL_GOES_ON !(vgcl->faults & VGCL_MANY_FAULTS)

/* ---- Addresses, each in a space. Drivers give global memory the same generic addresses. */

#define VGCL_OVERLOADED VGCL_INLINE __attribute__((overloadable))
#define VGCL_SPACE(parameter, address, space)                   \
    VGCL_OVERLOADED ulong vgcl_address_of(parameter, ulong raw) \
    {                                                           \
        return address;                                         \
    }                                                           \
    VGCL_OVERLOADED uint vgcl_space(parameter)                  \
    {                                                           \
        return space;                                           \
    }

VGCL_SPACE(const volatile __global void *p, raw, 0)
VGCL_SPACE(const volatile __constant void *p, raw, 1)
VGCL_SPACE(const volatile __local void *p, raw, 2)
VGCL_SPACE(const volatile __private void *p, raw, 3)
#if VGCL_HAS_GENERIC
VGCL_SPACE(const volatile void *p, (ulong)(size_t)p, 0)
#endif
/* Clang gives some private pointers no space, such as a compound literal's. They match only this. */
VGCL_SPACE(bool p, raw, 3)

#define vgcl_address(pointer) vgcl_address_of(pointer, (ulong)(size_t)(pointer))
#define VGCL_WHERE(pointer) vgcl_address(pointer), vgcl_space(pointer)

/* Converts to a generic address. This is optimised away unless the program mixes spaces. */
VGCL_INLINE ulong vgcl_as_generic(ulong address, uint space)
{
#if VGCL_HAS_GENERIC
    if (space == 2)
        return vgcl_address((void *)(__local void *)(size_t)address);
    if (space == 3)
        return vgcl_address((void *)(__private void *)(size_t)address);
#endif
    return address;
}

/* ---- Ranges */

VGCL_INLINE vgcl_range vgcl_make(ulong start, uint space, ulong size, uint region)
{
    vgcl_range range;

    range.start = start;
    range.size = size;
    range.skew = range.is_unknown = range.unused = 0;
    range.region = region;
    range.space = space;
#if VGCL_IS_SHADOWED
    range.shadow.written = 0;
    range.shadow.cells = range.shadow.followed = range.shadow.shift = range.shadow.is_local = 0;
#endif
    return range;
}

VGCL_INLINE vgcl_range vgcl_unknown(void)
{
    vgcl_range range = vgcl_make(0, 0, 0, VGCL_REGION_UNKNOWN);

    range.is_unknown = true;
    return range;
}

#define VGCL_NULL vgcl_make(0, 0, 0, VGCL_REGION_NULL)
#define VGCL_UNKNOWN vgcl_unknown()
#define VGCL_ARRAY(start, size, array) \
    vgcl_make(VGCL_WHERE(start), size, (array) << VGCL_REGION_ARRAY_SHIFT)
#define VGCL_OBJECT(object, array) VGCL_ARRAY(&(object), sizeof(object), array)

/* Returns the range with its start converted to the address space of `address`. */
VGCL_INLINE vgcl_range vgcl_seen_from(vgcl_range range, ulong address, uint space)
{
    if (VGCL_HAS_GENERIC && range.size && range.space != space)
        range.start = address - (vgcl_as_generic(address, space) -
                                 vgcl_as_generic(range.start, range.space));
    range.space = space;
    return range;
}

/* `extent` is a struct rewrite_extent. */
VGCL_INLINE vgcl_range vgcl_unpack(ulong address, uint space, ulong2 extent, uint region)
{
    return vgcl_make(address - extent.x, space, extent.y, region);
}

/* The inverse of vgcl_unpack(), for a kernel that calls another. */
VGCL_INLINE ulong2 vgcl_pack(ulong address, uint space, vgcl_range range)
{
    return (ulong2)(address - vgcl_seen_from(range, address, space).start, range.size);
}

VGCL_INLINE bool vgcl_holds(vgcl_range range, ulong address, ulong size)
{
    return (range.size >= size) & (address - range.start <= range.size - size);
}

/*
 * Narrows a structure's range to a member array. If the array is out of range, the outer range is
 * kept, so that the fault is reported against the outer range.
 */
VGCL_INLINE vgcl_range vgcl_narrow(vgcl_range outer, ulong address, uint space, ulong size,
                                   uint array)
{
    outer = vgcl_seen_from(outer, address, space);
    bool inside = vgcl_holds(outer, address, size);
    uint region = (outer.region & ~VGCL_REGION_ARRAY) | array << VGCL_REGION_ARRAY_SHIFT;
    vgcl_range range = outer;

    range.start = inside ? address : outer.start;
    range.size = inside ? size : outer.size;
    range.region = inside ? region : outer.region;
    range.skew += range.start - outer.start;
    return range;
}

/* Adds the range that the caller has put at ranges[count], unless an earlier range covers it. */
VGCL_RARE void vgcl_add_to_table(__private vgcl_table *table)
{
    vgcl_range added = table->ranges[table->count];
    uint at = 0;

#pragma unroll 1
    while (at < table->count &&
           !(table->ranges[at].space == added.space &&
             vgcl_holds(table->ranges[at], added.start, added.size) &&
             !(table->ranges[at].region & ~added.region &
               (VGCL_REGION_NO_READ | VGCL_REGION_NO_WRITE))))
        at++;
    if (at == VGCL_TABLE_SIZE)
        table->is_open = 1;
    else if (at == table->count)
        table->count++;
}

/* Adds a range to the table, for memory that a pointer of unknown range may come to point to. */
VGCL_INLINE void vgcl_expose(__private vgcl_work *vgcl, vgcl_range range)
{
    if (!vgcl->table || !range.size)
        return;
    vgcl->table->ranges[vgcl->table->count] = range;
    vgcl_add_to_table(vgcl->table);
}

VGCL_INLINE ulong vgcl_identify(ulong address, uint space)
{
    return VGCL_HAS_GENERIC && space != 1 ? vgcl_as_generic(address, space) : address ^ (ulong)space << 62;
}

VGCL_RARE uint vgcl_find_stored(__private vgcl_table *table, ulong pointer)
{
    uint at = 0;

#pragma unroll 1
    while (at < min(table->stored_count, (uint)VGCL_MOST_STORED) && table->stored[at] != pointer)
        at++;
    return at;
}

/*
 * Records a pointer that is stored to memory. If one address is stored with two ranges, as when one
 * array's end is another's start, its range becomes unknown.
 */
VGCL_INLINE void vgcl_escape(__private vgcl_work *vgcl, vgcl_range range, ulong address, uint space)
{
    __private vgcl_table *table = vgcl->table;

    vgcl_expose(vgcl, range);
    if (!table || table->stored_count > VGCL_MOST_STORED)
        return;
    uint at = vgcl_find_stored(table, vgcl_identify(address, space));
    bool is_new = at == table->stored_count;
    table->stored_count += is_new;
    if (at == VGCL_MOST_STORED)
        return;
    table->stored[at] = vgcl_identify(address, space);
    if (is_new)
        table->stored_ranges[at] = range;
    else if (table->stored_ranges[at].start != range.start ||
             table->stored_ranges[at].size != range.size ||
             table->stored_ranges[at].region != range.region)
        table->stored_ranges[at] = VGCL_UNKNOWN;
}

VGCL_INLINE void vgcl_forget_stored(__private vgcl_work *vgcl)
{
    if (vgcl->table)
        vgcl->table->stored_count = VGCL_MOST_STORED + 1;
}

/* Sets the range of a pointer that comes from the work-item's private memory. */
VGCL_INLINE void vgcl_recall(__private vgcl_work *vgcl, __private vgcl_range *range, ulong address,
                             uint space)
{
    __private vgcl_table *table = vgcl->table;
    vgcl_range unknown = VGCL_UNKNOWN;

    *range = unknown;
    if (!table || table->stored_count > VGCL_MOST_STORED)
        return;
    uint at = vgcl_find_stored(table, vgcl_identify(address, space));
    if (at < table->stored_count)
        *range = table->stored_ranges[at];
}

/*
 * Returns the range of the program-scope variable at this address. The rewriter defines this
 * function after all such variables.
 */
VGCL_PRIVATE vgcl_range vgcl_find_static(ulong address, uint space);

/* How far the address is from the range; 0 if it is inside. */
VGCL_INLINE ulong vgcl_gap(vgcl_range range, ulong address)
{
    if (!range.size)
        return ~0UL;
    return address < range.start ? range.start - address
                                 : max(address - range.start + 1, range.size) - range.size;
}

VGCL_INLINE void vgcl_take_nearer(__private vgcl_range *found, vgcl_range other, ulong address)
{
    if (vgcl_gap(other, address) < vgcl_gap(*found, address))
        *found = other;
}

/* Replaces *found by the nearest of the report's shared blocks, if that block is nearer. */
VGCL_INLINE void vgcl_find_block(__global vgcl_report *report, __private vgcl_range *found,
                                 ulong address)
{
    __global const ulong *blocks = (__global const ulong *)(report + 1);

#pragma unroll 1
    for (ulong low = 0, high = report->block_count; low < high;) {
        ulong middle = (low + high) / 2;
        vgcl_take_nearer(found, vgcl_make(blocks[2 * middle], 0, blocks[2 * middle + 1], 0), address);
        if (address < blocks[2 * middle])
            high = middle;
        else
            low = middle + 1;
    }
}

/*
 * Looks up the range of an access, and sets *found if there is one. Ranges may overlap, so a range
 * that allows the access is preferred. Failing that, the access is taken for an overrun of a nearby
 * range, unless valid memory may be missing from the table.
 */
VGCL_INLINE void vgcl_look_up(__global vgcl_report *report, __private vgcl_table *table,
                              __private vgcl_range *found, ulong address, ulong size, uint forbidden,
                              uint space)
{
    vgcl_range nearest = VGCL_UNKNOWN;

    if (!table)
        return;
#pragma unroll 1
    for (uint at = 0; at < table->count; at++) {
        uint own = table->ranges[at].space;
        if (own != space && (!VGCL_HAS_GENERIC || own == 1 || space == 1))
            continue;
        vgcl_range range = vgcl_seen_from(table->ranges[at], address, space);
        if (vgcl_holds(range, address, size) && !(range.region & forbidden)) {
            *found = range;
            return;
        }
        vgcl_take_nearer(&nearest, range, address);
    }
    vgcl_range other = vgcl_find_static(address, space);
    if (!other.size && space < 2)
        vgcl_find_block(report, &other, address);
    vgcl_take_nearer(&other, nearest, address);
    if (other.size && vgcl_gap(other, address) <= (report->is_open || table->is_open ? 0 : 1024))
        *found = other;
}
