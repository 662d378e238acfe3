/* SPDX-License-Identifier: MIT */
/*
 * What each rewritten program starts with. tracker/rewrite_format.h explains the constants and the
 * report. It has to compile as OpenCL C 1.1, with any vendor's version of Clang.
 */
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
    uint key, flipped_region, accesses, items, flipped_first_item, flipped_nearest, farthest, width;
    ulong size, distance;
} vgcl_slot;

typedef struct {
    uint is_full, is_open;
    ulong block_count;
    vgcl_slot slots[VGCL_REPORT_SLOTS];
} vgcl_report;

/* The memory that a pointer may reach. */
typedef struct {
    ulong start, size;
    uint region, space;
    uint skew; /* of a member: how far it lies from the start of the whole */
    uint is_unknown; /* a constant, unlike `region`, so a driver that inlines all can drop the search */
} vgcl_range;

#define VGCL_MOST_STORED 16

/*
 * The ranges of the pointers that a work-item may find in memory, or make from integers; and the
 * very pointers that it has stored, unless there were too many or it has changed one in place.
 */
typedef struct {
    uint count, is_open, stored_count;
    vgcl_range ranges[VGCL_TABLE_SIZE];
    ulong stored[VGCL_MOST_STORED];
    vgcl_range stored_ranges[VGCL_MOST_STORED];
} vgcl_table;

/* A work-item's. `faults` has a bit for each slot that has counted it, and above those a count. */
typedef struct {
    __global vgcl_report *report;
    __private vgcl_table *table;
    ulong faults;
    uint item;
} vgcl_work;

#define VGCL_ONE_FAULT (1UL << VGCL_REPORT_SLOTS)
#define VGCL_MANY_FAULTS (VGCL_ONE_FAULT << 14)
#define VGCL_ALLOWED (1UL << 63)

/* A skipped read gives 0, on which a search could go on for ever. */
#define VGCL_GOES_ON (vgcl->faults < VGCL_MANY_FAULTS)

/* ---- Addresses. Each is of a space. Drivers give global memory the same ones as generic. */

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

/* Only a program that mixes spaces has this left in it, once it is optimised. */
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
    vgcl_range range = {start, size, region, space, 0, false};

    return range;
}

VGCL_INLINE vgcl_range vgcl_unknown(void)
{
    vgcl_range range = {0, 0, VGCL_REGION_UNKNOWN, 0, 0, true};

    return range;
}

#define VGCL_NULL vgcl_make(0, 0, 0, VGCL_REGION_NULL)
#define VGCL_UNKNOWN vgcl_unknown()
#define VGCL_ARRAY(start, size, array) \
    vgcl_make(VGCL_WHERE(start), size, (array) << VGCL_REGION_ARRAY_SHIFT)
#define VGCL_OBJECT(object, array) VGCL_ARRAY(&(object), sizeof(object), array)

/* The same memory, with its start in the space of this address. */
VGCL_INLINE vgcl_range vgcl_seen_from(vgcl_range range, ulong address, uint space)
{
    if (VGCL_HAS_GENERIC && range.size && range.space != space)
        range.start = address - (vgcl_as_generic(address, space) -
                                 vgcl_as_generic(range.start, range.space));
    range.space = space;
    return range;
}

VGCL_INLINE vgcl_range vgcl_unpack(ulong address, uint space, ulong2 extent)
{
    return vgcl_make(address - (ulong)((long)(extent.x << 16) >> 16), space, extent.y << 16 >> 16,
                     (uint)(extent.x >> 48) | (uint)(extent.y >> 48) << 16);
}

/* For a kernel that calls another. */
VGCL_INLINE ulong2 vgcl_pack(ulong address, uint space, vgcl_range range)
{
    ulong before = address - vgcl_seen_from(range, address, space).start;

    return (ulong2)(before << 16 >> 16 | (ulong)range.region << 48,
                    range.size | (ulong)(range.region >> 16) << 48);
}

VGCL_INLINE bool vgcl_holds(vgcl_range range, ulong address, ulong size)
{
    return (range.size >= size) & (address - range.start <= range.size - size);
}

/* The range of an array in a structure. If the structure is out of range, that is the fault. */
VGCL_INLINE vgcl_range vgcl_narrow(vgcl_range outer, ulong address, uint space, ulong size,
                                   uint array)
{
    outer = vgcl_seen_from(outer, address, space);
    bool inside = vgcl_holds(outer, address, size);
    uint region = (outer.region & ~VGCL_REGION_ARRAY) | array << VGCL_REGION_ARRAY_SHIFT;
    vgcl_range range = vgcl_make(inside ? address : outer.start, space, inside ? size : outer.size,
                                 inside ? region : outer.region);

    range.is_unknown = outer.is_unknown;
    range.skew = outer.skew + (uint)(range.start - outer.start);
    return range;
}

VGCL_RARE void vgcl_add_to_table(__private vgcl_table *table, ulong start, uint space, ulong size,
                                 uint region)
{
    uint at = 0;

#pragma unroll 1
    while (at < table->count &&
           !(table->ranges[at].space == space && vgcl_holds(table->ranges[at], start, size) &&
             !(table->ranges[at].region & ~region & (VGCL_REGION_NO_READ | VGCL_REGION_NO_WRITE))))
        at++;
    if (at == VGCL_TABLE_SIZE)
        table->is_open = 1;
    else if (at == table->count)
        table->ranges[table->count++] = vgcl_make(start, space, size, region);
}

/* For memory that a pointer without a range may come to point to. */
VGCL_INLINE void vgcl_expose(__private vgcl_work *vgcl, vgcl_range range)
{
    if (vgcl->table && range.size)
        vgcl_add_to_table(vgcl->table, range.start, range.space, range.size, range.region);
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

/* For a pointer that goes to memory. One array's end may be another's start, and is then neither. */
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

/* The range of a pointer that comes from the work-item's private memory. */
VGCL_INLINE vgcl_range vgcl_recall(__private vgcl_work *vgcl, ulong address, uint space)
{
    __private vgcl_table *table = vgcl->table;

    if (!table || table->stored_count > VGCL_MOST_STORED)
        return VGCL_UNKNOWN;
    uint at = vgcl_find_stored(table, vgcl_identify(address, space));
    return at < table->stored_count ? table->stored_ranges[at] : VGCL_UNKNOWN;
}

/* The variable of the program's that has this address. It is defined after them all. */
VGCL_PRIVATE vgcl_range vgcl_find_static(ulong address, uint space);

/* How far the address is from the range; 0 if it is inside. */
VGCL_INLINE ulong vgcl_gap(vgcl_range range, ulong address)
{
    if (!range.size)
        return ~0UL;
    return address < range.start ? range.start - address
                                 : max(address - range.start + 1, range.size) - range.size;
}

VGCL_INLINE vgcl_range vgcl_nearer(vgcl_range one, vgcl_range other, ulong address)
{
    return vgcl_gap(other, address) < vgcl_gap(one, address) ? other : one;
}

/* The nearest. */
VGCL_INLINE vgcl_range vgcl_find_block(__global vgcl_report *report, ulong address)
{
    __global const ulong *blocks = (__global const ulong *)(report + 1);
    vgcl_range found = VGCL_UNKNOWN;

#pragma unroll 1
    for (ulong low = 0, high = report->block_count; low < high;) {
        ulong middle = (low + high) / 2;
        found = vgcl_nearer(found, vgcl_make(blocks[2 * middle], 0, blocks[2 * middle + 1], 0), address);
        if (address < blocks[2 * middle])
            high = middle;
        else
            low = middle + 1;
    }
    return found;
}

/*
 * Ranges may overlap, so one that allows the access is preferred. Failing that, the access is taken
 * for an overrun of one that is close, unless memory that no range has may lie there.
 */
VGCL_INLINE vgcl_range vgcl_look_up(__global vgcl_report *report, __private vgcl_table *table,
                                    ulong address, ulong size, uint forbidden, uint space)
{
    vgcl_range found = VGCL_UNKNOWN;

    if (!table)
        return found;
#pragma unroll 1
    for (uint at = 0; at < table->count; at++) {
        uint own = table->ranges[at].space;
        if (own != space && (!VGCL_HAS_GENERIC || own == 1 || space == 1))
            continue;
        vgcl_range range = vgcl_seen_from(table->ranges[at], address, space);
        if (vgcl_holds(range, address, size) && !(range.region & forbidden))
            return range;
        found = vgcl_nearer(found, range, address);
    }
    vgcl_range other = vgcl_find_static(address, space);
    if (!other.size && space < 2)
        other = vgcl_find_block(report, address);
    found = vgcl_nearer(other, found, address);
    return vgcl_gap(found, address) <= (report->is_open || table->is_open ? 0 : 1024) ? found
                                                                                      : VGCL_UNKNOWN;
}

/* ---- Faults */

VGCL_INLINE uint vgcl_saturate(ulong number)
{
    return number >> 32 ? ~0U : (uint)number;
}

VGCL_INLINE bool vgcl_claim(volatile __global uint *word, uint value)
{
    uint old = atomic_cmpxchg(word, 0, value);

    return !old | (old == value);
}

/* Every figure but those of the example is the same whichever work-item comes first. */
VGCL_INLINE ulong vgcl_record(__global vgcl_report *report, ulong faults, uint item, uint key,
                              vgcl_range range, ulong distance, uint width)
{
    uint at = 0;

#pragma unroll 1
    while (at < VGCL_REPORT_SLOTS &&
           !(vgcl_claim(&report->slots[at].key, key) &&
             vgcl_claim(&report->slots[at].flipped_region, ~range.region)))
        at++;
    if (at == VGCL_REPORT_SLOTS) {
        report->is_full = 1;
        return faults;
    }
    __global vgcl_slot *slot = &report->slots[at];
    if (!atomic_inc(&slot->accesses)) {
        slot->width = width;
        slot->size = range.size;
        slot->distance = distance;
    }
    atomic_add(&slot->items, (uint)(~faults >> at & 1));
    atomic_max(&slot->flipped_first_item, ~item);
    atomic_max(&slot->flipped_nearest, ~vgcl_saturate(distance));
    atomic_max(&slot->farthest, vgcl_saturate(distance));
    return faults | 1UL << at;
}

/* `rule` has the region's flags that forbid the access, the alignment less 1, and the space. */
#define VGCL_RULE(forbidden, alignment, space) ((forbidden) | ((alignment)-1) << 2 | (space))
#define VGCL_FORBIDDEN(rule) ((rule) & (VGCL_REGION_NO_READ | VGCL_REGION_NO_WRITE))
#define VGCL_ALIGNMENT_MASK(rule) ((rule) >> 2 & 0xfff)

/* Returns the work-item's new `faults`, with VGCL_ALLOWED if the access is to be made after all. */
VGCL_RARE ulong vgcl_judge(__global vgcl_report *report, __private vgcl_table *table, ulong faults,
                           uint item, ulong start, ulong extent, uint region, uint skew,
                           uint is_unknown, ulong address, ulong size, uint rule, uint site)
{
    vgcl_range range = vgcl_make(start, rule & 3, extent, region);
    uint mask = VGCL_ALIGNMENT_MASK(rule);
    uint problem = 0;

#if VGCL_HAS_LOOKUPS
    if (is_unknown)
        range = vgcl_look_up(report, table, address, size, VGCL_FORBIDDEN(rule), rule & 3);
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
    faults = vgcl_record(report, faults, item, site * VGCL_PROBLEMS + problem, range, distance,
                         vgcl_saturate(size));
    /* Drivers let a kernel break a buffer's flags, and programs rely on that to go on. */
    if (problem == VGCL_PROBLEM_UNPROVEN || problem == VGCL_PROBLEM_FORBIDDEN)
        return faults | VGCL_ALLOWED;
    return faults < VGCL_MANY_FAULTS ? faults + VGCL_ONE_FAULT : faults;
}

/* ---- Checks */

/* Alignment counts from the range's start, since where a compiler puts an array is luck. */
VGCL_INLINE bool vgcl_is_plainly_fine(vgcl_range range, ulong address, ulong size, uint rule)
{
    range = vgcl_seen_from(range, address, rule & 3);
    return !(range.region & VGCL_FORBIDDEN(rule)) & vgcl_holds(range, address, size) &
           !(((uint)(address - range.start) + range.skew) & VGCL_ALIGNMENT_MASK(rule));
}

/* Returns whether to make the access. */
VGCL_INLINE bool vgcl_check(__private vgcl_work *vgcl, vgcl_range range, ulong address, ulong size,
                            uint rule, uint site)
{
    if (__builtin_expect(vgcl_is_plainly_fine(range, address, size, rule), 1))
        return true;
    range = vgcl_seen_from(range, address, rule & 3);
    /* A private array can stay in registers only if no more than its alignment goes anywhere. */
    if ((rule & 3) == 3 && !range.is_unknown) {
        address -= range.start;
        range.start &= VGCL_ALIGNMENT_MASK(rule);
        address += range.start;
    }
    ulong verdict = vgcl_judge(vgcl->report, vgcl->table, vgcl->faults, vgcl->item, range.start,
                               range.size, range.region, range.skew, range.is_unknown, address, size,
                               rule, site);
    vgcl->faults = verdict & ~VGCL_ALLOWED;
    return verdict >> 63;
}

#define VGCL_CHECK(range, pointer, size, alignment, forbidden, site) \
    vgcl_check(vgcl, range, vgcl_address(pointer), size,             \
               VGCL_RULE(forbidden, (uint)(alignment), vgcl_space(pointer)), site)

/* The same question, asked ahead of a loop. It records nothing. */
#define VGCL_FORESEE(range, pointer, forbidden)                         \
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

/* A kernel may have a variable named floor. */
VGCL_INLINE float vgcl_floor(float value)
{
    return floor(value);
}

#define VGCL_PIXEL(image, coordinate, extent, site) \
    vgcl_check(vgcl, vgcl_make(0, 0, extent, (image).region), (ulong)(long)(coordinate), 1, 0, site)
#define VGCL_SAMPLE(sampler, coordinate, extent) \
    vgcl_floor((coordinate) * ((sampler).size & VGCL_SAMPLER_NORMALISED ? (float)(extent) : 1.0f))

/* ---- A kernel's start */

VGCL_INLINE uint vgcl_item(void)
{
    return (uint)(get_global_id(0) - get_global_offset(0)) +
           (uint)get_global_size(0) *
               ((uint)(get_global_id(1) - get_global_offset(1)) +
                (uint)get_global_size(1) * (uint)(get_global_id(2) - get_global_offset(2)));
}

/* The vectoriser of Intel's CPU driver crashes on some checked kernels. */
#ifdef cl_intel_vec_len_hint
#define VGCL_SCALAR __attribute__((vec_type_hint(float4)))
#else
#define VGCL_SCALAR
#endif

/* A kernel that another calls does not have its caller's table. */
#define VGCL_START(looks_up, is_called)                                                   \
    vgcl_table vgcl_own_table;                                                            \
    vgcl_work vgcl_own = {vgcl_output, (looks_up) ? &vgcl_own_table : 0, 0, vgcl_item()}; \
    __private vgcl_work *const vgcl = &vgcl_own;                                          \
    vgcl_own_table.count = vgcl_own_table.stored_count = 0;                                       \
    vgcl_own_table.is_open = VGCL_IS_OPEN || (is_called);
