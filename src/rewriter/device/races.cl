/* SPDX-License-Identifier: MIT */
/*
 * Detects data races. The shadow of a few bytes is a *cell*, which records earlier accesses as
 * *witnesses*: two each for reads, writes and atomics. A cell keeps witnesses from work-items that
 * are as far apart as possible, so if any earlier access races with a later one, a witness does
 * too. An access first records itself in the cell and then checks the cell, so of two concurrent
 * accesses at least one sees the other.
 */
#if VGCL_RACES

#if defined cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define VGCL_EXCHANGE atom_cmpxchg
#else
#define VGCL_EXCHANGE __sync_val_compare_and_swap
#endif

/*
 * An access's *role* is 4 times the index of its pair of witnesses, plus its *sort* within that
 * pair. A lower sort races with more roles.
 */
#define VGCL_READ 0
#define VGCL_VOLATILE_READ 1 /* of an element of local memory, which a warp may share */
#define VGCL_COPY_FROM 3
#define VGCL_WRITE 4
#define VGCL_VOLATILE_WRITE 5
#define VGCL_FLAG_WRITE 6 /* any other volatile write */
#define VGCL_COPY_TO 7
#define VGCL_ATOMIC_UPDATE 8
#define VGCL_ATOMIC_STORE 9
#define VGCL_ATOMIC_LOAD 10

/*
 * A witness packs, from its lowest bit: the work-item's number and the time, in 38 bits; the sort;
 * whether earlier stores had other values; the site; and a hash of the stored value, or 0 for
 * several values. The time counts the group's barriers and, in its low bits, the sub-group's. For
 * an asynchronous copy the time has the channel of the copy's event, and above that the count of
 * waits for that channel.
 */
#define VGCL_SORT_SHIFT 38
#define VGCL_VARIED (1UL << 40)
#define VGCL_SITE_SHIFT 41
#define VGCL_HASH_SHIFT (VGCL_SITE_SHIFT + VGCL_SITE_BITS)
#if VGCL_HASH_SHIFT > 56
#error the program has too many accesses for the race check
#endif

#define VGCL_BITS(count) ((1UL << (count)) - 1)
#define VGCL_SORT(witness) ((uint)((witness) >> VGCL_SORT_SHIFT) & 3)
#define VGCL_IS_COPY(witness) (VGCL_SORT(witness) == 3)

/* The current access, as it is compared with a cell's witnesses. */
typedef struct {
    uint number, first_number, number_bits, id_bits, sub_group_bits;
    uint time, sub_time_bits, role, is_local, is_alone;
    uint waits[VGCL_CHANNELS];
} vgcl_viewer;

#define VGCL_NUMBER_BITS_OF(is_local) ((is_local) ? VGCL_LOCAL_ID_BITS + 1 : VGCL_NUMBER_BITS)
#define VGCL_TIME_BITS(is_local) (VGCL_SORT_SHIFT - VGCL_NUMBER_BITS_OF(is_local))
#define VGCL_SUB_TIME_BITS(is_local) (VGCL_HAS_SUB_GROUP_BARRIERS ? ((is_local) ? 9 : 4) : 0)

/* How a witness relates to the current access. From VGCL_NEAR on, nothing orders the two. */
#define VGCL_NONE 0
#define VGCL_BEFORE 1
#define VGCL_OWN 2
#define VGCL_NEAR 3 /* in the same sub-group or warp */
#define VGCL_GROUP 4
#define VGCL_FAR 5

VGCL_INLINE uint vgcl_number_of(vgcl_viewer viewer, ulong witness)
{
    return (uint)witness & (uint)VGCL_BITS(viewer.number_bits);
}

VGCL_INLINE uint vgcl_time_of(vgcl_viewer viewer, ulong witness)
{
    return (uint)((witness & VGCL_BITS(VGCL_SORT_SHIFT)) >> viewer.number_bits);
}

/* These help to avoid branches, which are slow on a GPU and slow to compile on llvmpipe. */
VGCL_INLINE uint vgcl_pick(bool condition, uint if_true, uint if_false)
{
    return condition ? if_true : if_false;
}

VGCL_INLINE ulong vgcl_pick_witness(bool condition, ulong if_true, ulong if_false)
{
    return condition ? if_true : if_false;
}

VGCL_INLINE uint vgcl_distance(vgcl_viewer viewer, ulong one, ulong other)
{
    uint apart = vgcl_number_of(viewer, one ^ other);

    return vgcl_pick(apart >> viewer.id_bits, VGCL_FAR,
                     VGCL_OWN + (apart != 0) + (apart >> viewer.sub_group_bits != 0));
}

VGCL_INLINE uint vgcl_copy_time(vgcl_viewer viewer, uint channel)
{
    return vgcl_pick(channel & 2, vgcl_pick(channel & 1, viewer.waits[3], viewer.waits[2]),
                     vgcl_pick(channel & 1, viewer.waits[1], viewer.waits[0]));
}

VGCL_INLINE uint vgcl_relation(vgcl_viewer viewer, ulong witness)
{
    uint distance = vgcl_distance(viewer, witness, viewer.number);
    uint time = vgcl_time_of(viewer, witness);
    bool copies = VGCL_HAS_COPIES & ((viewer.role & 3) == 3) & !viewer.is_alone;
    uint relation = vgcl_pick(copies, VGCL_GROUP, distance);

    relation = vgcl_pick((time ^ viewer.time) >> vgcl_pick(relation == VGCL_GROUP, viewer.sub_time_bits, 0),
                         VGCL_BEFORE, relation);
    relation = vgcl_pick(VGCL_HAS_COPIES & VGCL_IS_COPY(witness),
                         vgcl_pick(time == vgcl_copy_time(viewer, time), VGCL_GROUP, VGCL_BEFORE), relation);
    relation = vgcl_pick(distance == VGCL_FAR, VGCL_FAR, relation);
    return vgcl_pick(vgcl_number_of(viewer, witness) < viewer.first_number, VGCL_NONE, relation);
}

/* Returns the new witness when the current access, `mine`, replaces one that happens before it. */
VGCL_INLINE ulong vgcl_successor(ulong witness, uint relation, ulong mine)
{
    bool varies = (witness ^ mine) >> VGCL_HASH_SHIFT;
    bool is_covered = VGCL_SORT(mine) + !varies > VGCL_SORT(witness);
    ulong later = mine | vgcl_pick_witness(varies, VGCL_VARIED, witness & VGCL_VARIED);
    ulong merged = vgcl_pick_witness(varies, later & VGCL_BITS(VGCL_HASH_SHIFT), later);

    return vgcl_pick_witness(relation == VGCL_OWN, vgcl_pick_witness(is_covered, witness, merged),
                             vgcl_pick_witness(relation == VGCL_BEFORE, later, mine));
}

/*
 * Records the access in a pair of witnesses. The exchange fails only if another work-item has
 * changed the witness, so the loop soon ends. Odd work-items try the second witness first, which
 * halves the exchanges of a warp that reads one word. An access may change nothing, if the existing
 * witnesses already represent it to later accesses.
 */
VGCL_INLINE void vgcl_enter(vgcl_viewer viewer, volatile __global ulong *pair, ulong first,
                            ulong second, ulong mine)
{
#pragma unroll 1
    for (;; first = pair[0], second = pair[1]) {
        uint to_first = vgcl_relation(viewer, first), to_second = vgcl_relation(viewer, second);
        bool is_second = (to_first >= VGCL_NEAR) |
                         ((to_first != VGCL_OWN) & (to_second < VGCL_NEAR) & viewer.number);
        uint relation = vgcl_pick(is_second, to_second, to_first);
        ulong seen = vgcl_pick_witness(is_second, second, first);
        bool is_better = (vgcl_distance(viewer, first, mine) > vgcl_distance(viewer, first, second)) |
                         (VGCL_SORT(mine) < VGCL_SORT(second));
        ulong wanted = vgcl_pick_witness(relation < VGCL_NEAR, vgcl_successor(seen, relation, mine),
                                         vgcl_pick_witness(is_better, mine, seen));
        if (wanted == seen || VGCL_EXCHANGE(pair + is_second, seen, wanted) == seen)
            break;
    }
    mem_fence(CLK_GLOBAL_MEM_FENCE);
}

#define VGCL_ROLE(name) (1 << VGCL_##name)
#define VGCL_READS (VGCL_ROLE(READ) | VGCL_ROLE(COPY_FROM))
#define VGCL_WRITES (VGCL_ROLE(WRITE) | VGCL_ROLE(COPY_TO))
#define VGCL_CHANGES (VGCL_ROLE(ATOMIC_UPDATE) | VGCL_ROLE(ATOMIC_STORE))
#define VGCL_VOLATILES (VGCL_ROLE(VOLATILE_READ) | VGCL_ROLE(VOLATILE_WRITE))

/* Returns a mask of the roles that race with this role, if nothing orders the two accesses. */
VGCL_INLINE uint vgcl_rivals(uint role)
{
    uint bit = 1 << role;

    return vgcl_pick(bit & VGCL_READS, VGCL_WRITES | VGCL_ROLE(VOLATILE_WRITE) | VGCL_CHANGES, 0) |
           vgcl_pick(bit & VGCL_WRITES, ~VGCL_ROLE(FLAG_WRITE), 0) |
           vgcl_pick(bit & VGCL_VOLATILES, VGCL_WRITES | VGCL_ROLE(VOLATILE_WRITE), 0) |
           vgcl_pick(bit & VGCL_ROLE(VOLATILE_WRITE), VGCL_READS | VGCL_VOLATILES, 0) |
           vgcl_pick(bit & (VGCL_ROLE(VOLATILE_WRITE) | VGCL_ROLE(FLAG_WRITE)), VGCL_ROLE(ATOMIC_UPDATE), 0) |
           vgcl_pick(bit & VGCL_ROLE(ATOMIC_UPDATE), VGCL_ROLE(VOLATILE_WRITE) | VGCL_ROLE(FLAG_WRITE), 0) |
           vgcl_pick(bit & VGCL_CHANGES, VGCL_READS, 0) |
           vgcl_pick(role >= VGCL_ATOMIC_UPDATE, VGCL_WRITES, 0);
}

/* The most serious race found so far for an access. */
typedef struct {
    ulong witness;
    ulong gravity; /* 0 for no race, 1 for a volatile race, and otherwise the witness's relation */
} vgcl_verdict;

VGCL_INLINE void vgcl_consider(__private vgcl_verdict *verdict, vgcl_viewer viewer, ulong mine,
                               ulong witness, uint pair)
{
    uint relation = vgcl_relation(viewer, witness);
    uint role = 4 * pair + VGCL_SORT(witness);
    uint roles = 1 << role | 1 << viewer.role;
    bool is_volatile = ((roles & VGCL_VOLATILES) != 0) & (roles < VGCL_ROLE(ATOMIC_UPDATE));
    bool is_same_value = (mine >> VGCL_HASH_SHIFT != 0) & !((mine ^ witness) >> VGCL_HASH_SHIFT) &
                         !((relation == VGCL_FAR) & ((witness & VGCL_VARIED) != 0));
    bool races = (relation >= VGCL_NEAR + is_volatile) & (vgcl_rivals(viewer.role) >> role & 1) &
                 !is_same_value;
    uint gravity = vgcl_pick(races, vgcl_pick(is_volatile, 1, relation), 0);

    verdict->witness = vgcl_pick_witness(gravity > verdict->gravity, witness, verdict->witness);
    verdict->gravity = max(gravity, (uint)verdict->gravity);
}

/* Classifies a race. If the count of barriers has saturated, the order is unknown: a miss. */
VGCL_INLINE uint vgcl_problem_of(vgcl_viewer viewer, vgcl_verdict verdict, bool is_fenced)
{
    uint left = ~vgcl_time_of(viewer, verdict.witness) & (uint)VGCL_BITS(VGCL_TIME_BITS(viewer.is_local));
    bool is_uncounted = !(left >> viewer.sub_time_bits) |
                        ((verdict.gravity == VGCL_NEAR) & (viewer.sub_time_bits != 0) &
                         !(left & (uint)VGCL_BITS(viewer.sub_time_bits)));
    uint problem = vgcl_pick(viewer.is_local, VGCL_PROBLEM_LOCAL_RACE, VGCL_PROBLEM_GLOBAL_RACE);

    problem = vgcl_pick(verdict.gravity == 1, VGCL_PROBLEM_VOLATILE_RACE, problem);
    problem = vgcl_pick(verdict.gravity == VGCL_FAR, VGCL_PROBLEM_GROUPS_RACE, problem);
    problem = vgcl_pick(is_fenced, VGCL_PROBLEM_FENCED_RACE, problem);
    return vgcl_pick(is_uncounted & (verdict.gravity != VGCL_FAR), VGCL_PROBLEM_NO_EPOCH, problem);
}

VGCL_INLINE uint4 vgcl_coordinates(uint linear, uint4 size)
{
    return (uint4)(linear % size.x, linear / size.x % size.y, linear / size.x / size.y, 0);
}

/* Converts a witness's number to a linear id as vgcl_item() gives it. */
VGCL_INLINE uint vgcl_item_of(__private vgcl_work *vgcl, vgcl_viewer viewer, ulong witness)
{
    uint number = vgcl_number_of(viewer, witness) - viewer.first_number;
    uint group = viewer.is_local ? vgcl->group : number >> viewer.id_bits;
    uint id = number & (uint)VGCL_BITS(viewer.id_bits);
    uint4 whole = vgcl->global_size, side = vgcl->group_size;
    uint4 start = vgcl_coordinates(group, (whole + side - 1) / side) * side;
    uint4 item = start + vgcl_coordinates(id, min(side, whole - start));

    return item.x + whole.x * (item.y + whole.y * item.z);
}

/* The higher-numbered site comes first, so that both orders of a race share one entry. */
VGCL_INLINE void vgcl_describe_race(__private vgcl_work *vgcl, __private vgcl_fault *fault,
                                    vgcl_viewer viewer, vgcl_verdict verdict, uint site)
{
    uint other_site = (uint)(verdict.witness >> VGCL_SITE_SHIFT & VGCL_BITS(VGCL_SITE_BITS));
    uint item = vgcl->item, other_item = vgcl_item_of(vgcl, viewer, verdict.witness);
    bool leads = (site > other_site) | ((site == other_site) & (item > other_item));

    fault->key = max(site, other_site) * VGCL_PROBLEMS + vgcl_problem_of(viewer, verdict, vgcl->is_fenced);
    fault->other_site = min(site, other_site);
    fault->item = vgcl_pick(leads, item, other_item);
    fault->other_item = vgcl_pick(leads, other_item, item);
}

VGCL_INLINE void vgcl_consider_pair(__private vgcl_verdict *verdict, vgcl_viewer viewer, ulong mine,
                                    volatile __global ulong *cell, uint pair)
{
    ulong first = cell[2 * pair], second = cell[2 * pair + 1];

    if (max(vgcl_number_of(viewer, first), vgcl_number_of(viewer, second)) < viewer.first_number)
        return;
    vgcl_consider(verdict, viewer, mine, first, pair);
    vgcl_consider(verdict, viewer, mine, second, pair);
}

VGCL_INLINE void vgcl_visit(__private vgcl_verdict *verdict, vgcl_viewer viewer,
                            volatile __global ulong *cell, ulong mine, bool enters)
{
    uint pair = viewer.role / 4;
    ulong first = cell[2 * pair], second = cell[2 * pair + 1];

    /* A write may race with the witness that it displaces. */
    if (pair == 1) {
        vgcl_consider(verdict, viewer, mine, first, 1);
        vgcl_consider(verdict, viewer, mine, second, 1);
    }
    if (enters)
        vgcl_enter(viewer, cell + 2 * pair, first, second, mine);
    if (pair != 0)
        vgcl_consider_pair(verdict, viewer, mine, cell, 0);
    vgcl_consider_pair(verdict, viewer, mine, cell, 1);
    if (VGCL_CELL_WORDS > 4 && pair != 2)
        vgcl_consider_pair(verdict, viewer, mine, cell, 2);
}

VGCL_INLINE void vgcl_view(__private vgcl_work *vgcl, __private vgcl_viewer *viewer, bool is_local,
                           uint role)
{
    uint sub_bits = VGCL_SUB_TIME_BITS(is_local), bits = VGCL_TIME_BITS(is_local);
    uint epoch = vgcl_pick(is_local, vgcl->local_epoch, vgcl->global_epoch);
    uint sub_epoch = vgcl_pick(is_local, vgcl->local_sub_epoch, vgcl->global_sub_epoch);

    viewer->first_number = vgcl_pick(is_local, 1 << VGCL_LOCAL_ID_BITS, vgcl->first_number);
    viewer->number = vgcl_pick(
        is_local, viewer->first_number | (vgcl->number & (uint)VGCL_BITS(vgcl->id_bits)), vgcl->number);
    viewer->number_bits = VGCL_NUMBER_BITS_OF(is_local);
    viewer->id_bits = vgcl_pick(is_local, VGCL_LOCAL_ID_BITS, vgcl->id_bits);
    viewer->sub_group_bits = vgcl->sub_group_bits;
    viewer->time = min(epoch, (uint)VGCL_BITS(bits - sub_bits)) << sub_bits |
                   min(sub_epoch, (uint)VGCL_BITS(sub_bits));
    viewer->sub_time_bits = sub_bits;
#define VGCL_COPY_TIME(channel) \
    viewer->waits[channel] = min(vgcl->waits[channel] << 2, (uint)VGCL_BITS(bits) & ~3U) | channel;
    VGCL_COPY_TIME(0) VGCL_COPY_TIME(1) VGCL_COPY_TIME(2) VGCL_COPY_TIME(3)
    viewer->role = role;
    viewer->is_local = is_local;
    viewer->is_alone = vgcl->local_count == 1;
}

/*
 * Hashes a stored value. Two values that differ only in their low bits, or only in their high bits,
 * get different hashes.
 */
VGCL_INLINE ulong vgcl_hash(uint value)
{
    ulong hash = (ulong)(value + (value >> (64 - VGCL_HASH_SHIFT)) * 0x9e3779b1U + 0x5a5a5aU)
                 << VGCL_HASH_SHIFT;

    return hash ? hash : 1UL << VGCL_HASH_SHIFT;
}

/* The `how` of an access packs its role, the shadow's shift, and these flags. */
#define VGCL_IN_LOCAL 0x100
#define VGCL_HAS_VALUE 0x200
#define VGCL_MAY_BE_FLAG 0x400
#define VGCL_ON_CHANNEL(channel) ((channel) << 12)
/* A waived access checks its cell, but adds no witness that could displace another race's. */
#define VGCL_IS_WAIVED 0x800

/*
 * The fast path for the commonest access in many kernels: a read of a word of local memory that was
 * written before the last barrier, and that others have read since. Returns whether this is such a
 * read, which would leave its cell unchanged.
 */
VGCL_INLINE bool vgcl_is_known_read(__private vgcl_work *vgcl, volatile __global ulong *cell)
{
    ulong first = cell[0], second = cell[1], write = cell[2], other_write = cell[3];
    ulong now = (ulong)vgcl->local_epoch << 1 | 1, time = VGCL_BITS(VGCL_SORT_SHIFT - VGCL_LOCAL_ID_BITS);
    uint id = vgcl->number & (uint)VGCL_BITS(vgcl->id_bits);
    uint apart = (uint)(first ^ second) & (uint)VGCL_BITS(VGCL_LOCAL_ID_BITS);

    return ((first >> VGCL_LOCAL_ID_BITS & (4 * time + 3)) == now) &
           ((second >> VGCL_LOCAL_ID_BITS & (4 * time + 3)) == now) &
           ((write >> VGCL_LOCAL_ID_BITS & time) != now) &
           ((other_write >> VGCL_LOCAL_ID_BITS & time) != now) &
           ((apart >> VGCL_WIDEST_WARP_BITS != 0) |
            !((((uint)first & (uint)VGCL_BITS(VGCL_LOCAL_ID_BITS)) ^ id) >> VGCL_WIDEST_WARP_BITS));
}

/* Checks one cell's part of an access. `offset` is in the shadow, and `distance` in the range. */
VGCL_INLINE void vgcl_touch_cell(__private vgcl_work *vgcl, uint cells, uint followed, uint how,
                               uint site, uint value, ulong offset, uint region, ulong size,
                               ulong distance)
{
    uint role = how & 15, shift = how >> 4 & 3;
    bool is_local = how & VGCL_IN_LOCAL;
    /* In global memory, nothing tells a volatile flag from a volatile element. */
    bool is_flag = !is_local && how & VGCL_MAY_BE_FLAG;

    /* After a bounds fault, a skipped read gave 0, so later races may be mere consequences. */
    if (vgcl->faults >= VGCL_ONE_FAULT || (is_flag && role == VGCL_VOLATILE_READ))
        return;
    if (is_flag)
        role = VGCL_FLAG_WRITE;
    vgcl_fault fault = vgcl_fault_at(site, VGCL_PROBLEM_NO_CELLS, vgcl->item);
    vgcl_verdict verdict;
    vgcl_viewer viewer;
    verdict.witness = verdict.gravity = 0;
    vgcl_view(vgcl, &viewer, is_local, role);
    if (offset >= followed) {
        if (role < VGCL_WRITE || role == VGCL_ATOMIC_LOAD)
            return;
    } else if (viewer.number < viewer.first_number) {
        fault = vgcl_fault_at(0, VGCL_PROBLEM_NO_NUMBER, vgcl->item);
        region = 0;
    } else {
        vgcl_visit(
            &verdict, viewer, vgcl->slot.arena + cells + ((uint)offset >> shift) * VGCL_CELL_WORDS,
            viewer.number | (ulong)((role & 3) == 3 ? vgcl_copy_time(viewer, how >> 12) : viewer.time)
                                << viewer.number_bits |
                (ulong)(role & 3) << VGCL_SORT_SHIFT | (ulong)site << VGCL_SITE_SHIFT |
                (how & VGCL_HAS_VALUE ? vgcl_hash(value & (uint)VGCL_BITS(8 << shift)) : 0),
            !(how & VGCL_IS_WAIVED));
        if (!verdict.gravity)
            return;
        vgcl_describe_race(vgcl, &fault, viewer, verdict, site);
    }
    vgcl->faults = vgcl_record(vgcl->report, vgcl->faults, fault, region, size, distance, 0);
}

/* vgcl_bytes() returns up to four bytes of a value, from `offset` on. */
#define VGCL_BYTES_IN(space)                                                                       \
    VGCL_OVERLOADED uint vgcl_bytes(const volatile space void *value, ulong offset, ulong left)    \
    {                                                                                              \
        const space uchar *bytes = (const space uchar *)value + offset;                            \
                                                                                                   \
        return bytes[0] | (left > 1 ? bytes[1] << 8 : 0) | (left > 2 ? bytes[2] << 16 : 0) |       \
               (left > 3 ? (uint)bytes[3] << 24 : 0);                                              \
    }
VGCL_BYTES_IN(__global)
VGCL_BYTES_IN(__constant)
VGCL_BYTES_IN(__local)
VGCL_BYTES_IN(__private)
#if VGCL_HAS_GENERIC
VGCL_BYTES_IN()
#endif

/* Checks up to four bytes of an access. Inlined, this would take a driver's compiler minutes. */
VGCL_RARE void vgcl_touch_cells(__private vgcl_work *vgcl, uint cells, uint followed, uint how,
                                uint site, uint value, ulong offset, uint region, ulong size,
                                ulong distance, uint count)
{
    if (VGCL_CELL_WORDS == 4 && !VGCL_HAS_COPIES && !VGCL_HAS_SUB_GROUP_BARRIERS &&
        how == (VGCL_READ | 2 << 4 | VGCL_IN_LOCAL) &&
        vgcl_is_known_read(vgcl, vgcl->slot.arena + cells + ((uint)offset >> 2) * VGCL_CELL_WORDS))
        return;
#pragma unroll 1
    for (uint at = 0; at < count; at += 1 << (how >> 4 & 3))
        vgcl_touch_cell(vgcl, cells, followed, how, site, value >> 8 * at, offset + at, region, size,
                        distance + at);
}

VGCL_INLINE void vgcl_touch(__private vgcl_work *vgcl, vgcl_place place, ulong offset, uint how,
                            uint site, uint value, uint count)
{
    vgcl_shadow shadow = place.range.shadow;

    offset += place.offset;
    vgcl_touch_cells(vgcl, shadow.cells, shadow.followed,
                     how | shadow.shift << 4 | (shadow.is_local ? VGCL_IN_LOCAL : 0), site, value,
                     offset, place.range.region, place.range.size, offset - place.range.skew, count);
}

/* Most accesses are of one word, for which the compiler removes this loop. */
#define VGCL_EACH_WORD(place, offset, size, how, site, value)                               \
    if (place.range.shadow.cells)                                                           \
        for (ulong vgcl_part = 0; vgcl_part < (size); vgcl_part += 4)                       \
            vgcl_touch(vgcl, place, (offset) + vgcl_part, how, site, value,                 \
                       (uint)min((ulong)(size) - vgcl_part, 4UL));
#define VGCL_TOUCH(place, offset, size, role, site) VGCL_EACH_WORD(place, offset, size, role, site, 0)
#define VGCL_STORE(place, offset, size, role, site, value, from)       \
    VGCL_EACH_WORD(place, offset, size, (role) | VGCL_HAS_VALUE, site, \
                   vgcl_bytes(value, (from) + vgcl_part, (size) - vgcl_part))

#else
#define VGCL_TOUCH(place, offset, size, role, site)
#define VGCL_STORE(place, offset, size, role, site, value, from)
#endif
