/* SPDX-License-Identifier: MIT */
/* Counts a work-item's barriers, and detects barrier divergence. See also divergence.c. */

/* Shadows lie in global memory, so a barrier has to order that too. */
#define VGCL_FENCES (VGCL_IS_SHADOWED ? CLK_GLOBAL_MEM_FENCE : 0)

/*
 * After a barrier that some paths lack, POCL makes all work-items branch as the first does, unless
 * their paths merge before they join the paths without the barrier. VGCL_MEET is a merge point that
 * POCL cannot optimise away.
 */
#ifdef POCL_DEVICE_ADDRESS_BITS
#define VGCL_SINGLE VGCL_RARE __attribute__((noduplicate))
VGCL_SINGLE void vgcl_meet(uint place)
{
    volatile uint seen = place;
}
#define VGCL_MEET(place) vgcl_meet(place);
#else
#define VGCL_SINGLE VGCL_INLINE
#define VGCL_MEET(place)
#endif

#if VGCL_RACES

VGCL_INLINE void vgcl_pass_barrier(__private vgcl_work *vgcl, uint flags)
{
    if (flags & CLK_LOCAL_MEM_FENCE) {
        vgcl->local_epoch++;
        vgcl->local_sub_epoch = 0;
    }
    if (flags & CLK_GLOBAL_MEM_FENCE) {
        vgcl->global_epoch++;
        vgcl->global_sub_epoch = 0;
    }
}

VGCL_INLINE void vgcl_pass_sub_group_barrier(__private vgcl_work *vgcl, uint flags)
{
    vgcl->local_sub_epoch += (flags & CLK_LOCAL_MEM_FENCE) != 0;
    vgcl->global_sub_epoch += (flags & CLK_GLOBAL_MEM_FENCE) != 0;
}

/*
 * Returns the maximum and the minimum of `value` over the group. Three pairs of words are used in
 * rotation, so that one pair can be cleared while the others may still be in use.
 */
VGCL_INLINE uint2 vgcl_poll(__private vgcl_work *vgcl, uint value)
{
    volatile __global uint *words = VGCL_HEADER(vgcl) + VGCL_HEADER_VOTES;
    uint now = 2 * vgcl->votes, next = 2 * (vgcl->votes = (vgcl->votes + 1) % 3);

    if (vgcl->slot.start) {
        atomic_max(words + now, value);
        atomic_max(words + now + 1, ~value);
        if (!vgcl->local_id)
            words[next] = words[next + 1] = 0;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    return vgcl->slot.start ? (uint2)(words[now], ~words[now + 1]) : (uint2)value;
}

/* Votes may keep a diverged group in a loop for ever, so after this many they go the other way. */
#define VGCL_MOST_LOST_VOTES 4096

/*
 * Votes on a condition whose outcome `reaches` leads to a barrier. If the group disagrees, this
 * reports divergence and sends the whole group to the barrier, since a device might otherwise hang.
 */
VGCL_INLINE uint vgcl_vote(__private vgcl_work *vgcl, uint value, bool reaches, uint barrier_site,
                           uint site)
{
    uint2 values = vgcl_poll(vgcl, value);
    uint agreed = reaches ? values.x : values.y;

    if (value != agreed)
        vgcl_note(vgcl, barrier_site, site, VGCL_PROBLEM_DIVERGENCE, 0, 0, 0);
    if (values.x != values.y)
        vgcl->faults |= VGCL_LOST;
    vgcl->lost_votes += (vgcl->faults & VGCL_LOST) != 0;
    return vgcl->lost_votes > VGCL_MOST_LOST_VOTES ? !reaches : agreed;
}

/*
 * Each bypass has four words in the slot's header: the highest count of any work-item; the latest
 * arrival at its barriers, with the arriving work-item's count; and the sites of the barrier and
 * the bypass. On Intel's CPU driver a whole group goes where its last work-item does, so no
 * work-item may return from the barrier. There (VGCL_LOOKS_AHEAD), both the work-items that arrive
 * and those that bypass compare counts before the barrier.
 */
#define VGCL_BYPASS(vgcl, index) (VGCL_HEADER(vgcl) + VGCL_HEADER_BYPASSES + 4 * (index))
#ifdef cl_intel_vec_len_hint
#define VGCL_LOOKS_AHEAD 1
#else
#define VGCL_LOOKS_AHEAD 0
#endif
#define VGCL_COUNT_BITS 12
#define VGCL_MOST_COUNT ((1U << VGCL_COUNT_BITS) - 1)

VGCL_INLINE void vgcl_arrive(__private vgcl_work *vgcl, uint index, uint barrier_site, uint site)
{
    volatile __global uint *words = VGCL_BYPASS(vgcl, index);

    words[2] = barrier_site;
    words[3] = site;
    atomic_max(words + 1, ++vgcl->arrivals[index] << VGCL_COUNT_BITS |
                              (VGCL_MOST_COUNT - min(vgcl->bypasses[index], VGCL_MOST_COUNT)));
}

/* Reports divergence if another work-item waits at a barrier that this one has just bypassed. */
VGCL_INLINE void vgcl_check_arrivals(__private vgcl_work *vgcl, uint index)
{
    volatile __global uint *words = VGCL_BYPASS(vgcl, index);
    uint arrival = words[1];

    if (arrival >> VGCL_COUNT_BITS <= vgcl->arrivals[index] ||
        (~arrival & VGCL_MOST_COUNT) >= min(vgcl->bypasses[index], VGCL_MOST_COUNT))
        return;
    vgcl_note(vgcl, words[2], words[3], VGCL_PROBLEM_DIVERGENCE, 0, 0, 1);
    vgcl->faults |= VGCL_LOST;
}

/*
 * Counts a bypass if the condition's `value` equals `bypasses`, and returns `value`. POCL drops the
 * branch that follows, and the volatile copy keeps it from inferring the value from that.
 */
VGCL_SINGLE uint vgcl_bypass(__private vgcl_work *vgcl, uint value, uint bypasses, uint index)
{
    volatile uint opaque = value;

    if (value == bypasses && vgcl->slot.start) {
        atomic_max(VGCL_BYPASS(vgcl, index), ++vgcl->bypasses[index]);
        if (VGCL_LOOKS_AHEAD)
            vgcl_check_arrivals(vgcl, index);
    }
    return opaque;
}

/* At a barrier: reports divergence if another work-item has bypassed it more often. */
VGCL_INLINE void vgcl_check_bypass(__private vgcl_work *vgcl, uint index, uint barrier_site,
                                   uint site)
{
    if (VGCL_LOOKS_AHEAD && vgcl->slot.start)
        vgcl_arrive(vgcl, index, barrier_site, site);
    if (!vgcl->slot.start || *VGCL_BYPASS(vgcl, index) <= vgcl->bypasses[index])
        return;
    vgcl_note(vgcl, barrier_site, site, VGCL_PROBLEM_DIVERGENCE, 0, 0, 1);
    vgcl->faults |= VGCL_LOST;
}

/* Hashes an asynchronous copy's arguments. The group compares its hashes at the next wait. */
VGCL_INLINE void vgcl_note_copy(__private vgcl_work *vgcl, ulong to, ulong from, ulong count, uint site)
{
    vgcl->copy_digest = ((vgcl->copy_digest + (uint)to) * 0x9e3779b1U + (uint)from) * 0x85ebca6bU + (uint)count;
    vgcl->copy_site = site;
    vgcl->copies++;
}

/*
 * Counts a wait for each channel in the mask, and reports copies whose arguments differed within
 * the group. After several copies the faulty one is unknown, so the report names the wait.
 */
VGCL_INLINE void vgcl_pass_wait(__private vgcl_work *vgcl, uint channels, uint wait_site)
{
    uint2 values = vgcl_poll(vgcl, vgcl->copy_digest);
    uint site = vgcl->copies == 1 ? vgcl->copy_site : wait_site;

    vgcl->waits[0] += channels & 1;
    vgcl->waits[1] += channels >> 1 & 1;
    vgcl->waits[2] += channels >> 2 & 1;
    vgcl->waits[3] += channels >> 3 & 1;
    vgcl->copy_digest = vgcl->copies = 0;
    if (values.x == values.y)
        return;
    vgcl_note(vgcl, site, site, VGCL_PROBLEM_UNEQUAL_COPY, 0, 0, 0);
    vgcl->faults |= VGCL_LOST;
}

#define VGCL_PASS_BARRIER(flags) vgcl_pass_barrier(vgcl, flags);
#define VGCL_PASS_SUB_GROUP_BARRIER(flags) vgcl_pass_sub_group_barrier(vgcl, flags);
#if VGCL_LOOKS_AHEAD
#define VGCL_GATHER
#else
#define VGCL_GATHER barrier(CLK_GLOBAL_MEM_FENCE);
#endif
#define VGCL_PASS_WAIT(channels, site) vgcl_pass_wait(vgcl, channels, site);
#define VGCL_CHECK_BYPASS(index, barrier_site, site) vgcl_check_bypass(vgcl, index, barrier_site, site);
#define VGCL_NOTE_COPY(to, from, count, site) \
    vgcl_note_copy(vgcl, (size_t)(to), (size_t)(from), count, site);

#else

VGCL_INLINE uint vgcl_vote(__private vgcl_work *vgcl, uint value, bool reaches, uint barrier_site,
                           uint site)
{
    return value;
}

VGCL_INLINE bool vgcl_bypass(__private vgcl_work *vgcl, bool value, bool bypasses, uint index)
{
    return value;
}

#define VGCL_PASS_BARRIER(flags)
#define VGCL_PASS_SUB_GROUP_BARRIER(flags)
#define VGCL_GATHER
#if VGCL_IS_SHADOWED
#define VGCL_PASS_WAIT(channels, site) barrier(CLK_GLOBAL_MEM_FENCE);
#else
#define VGCL_PASS_WAIT(channels, site)
#endif
#define VGCL_CHECK_BYPASS(index, barrier_site, site)
#define VGCL_NOTE_COPY(to, from, count, site)
#endif

/*
 * Divides an asynchronous copy's elements among the group, for updating their shadows. The wait for
 * the copy acts as a barrier for those updates.
 */
#if VGCL_IS_SHADOWED
#define VGCL_FOR_SHARE(index, count) \
    for (size_t index = vgcl->local_id; index < (count); index += vgcl->local_count)
#else
#define VGCL_FOR_SHARE(index, count)
#endif
