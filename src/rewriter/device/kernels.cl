/* SPDX-License-Identifier: MIT */
/* A kernel's start and end. */

/* The vectoriser of Intel's CPU driver crashes on some checked kernels. */
#ifdef cl_intel_vec_len_hint
#define VGCL_SCALAR __attribute__((vec_type_hint(float4)))
#else
#define VGCL_SCALAR
#endif

#define VGCL_DECLARE(looks_up, is_called)                   \
    vgcl_table vgcl_own_table;                              \
    vgcl_work vgcl_own;                                     \
    vgcl_own.report = vgcl_output;                          \
    vgcl_own.table = (looks_up) ? &vgcl_own_table : 0;      \
    vgcl_own.faults = 0;                                    \
    vgcl_own.item = VGCL_KEEPS_ITEM ? vgcl_item() : 0;      \
    vgcl_own_table.count = vgcl_own_table.stored_count = 0; \
    vgcl_own_table.is_open = VGCL_IS_OPEN || (is_called);

#if VGCL_IS_SHADOWED

#if VGCL_HAS_SUB_GROUP_BARRIERS && defined cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif

VGCL_INLINE uint vgcl_bits_for(uint count)
{
    return 32 - clz(count - 1);
}

/* `plan` is a struct rewrite_plan. */
VGCL_INLINE void vgcl_begin(__private vgcl_work *vgcl, __global ulong *arena, uint8 plan,
                            bool has_sub_groups, bool is_fenced)
{
    uint id = vgcl->local_id = vgcl_local_id();

    vgcl->slot.arena = arena;
    vgcl->slot.start = vgcl->votes = vgcl->lost_votes = 0;
    vgcl->copies = vgcl->copy_digest = vgcl->copy_site = 0;
    vgcl->waits[0] = vgcl->waits[1] = vgcl->waits[2] = vgcl->waits[3] = 0;
    vgcl->local_epoch = vgcl->global_epoch = vgcl->local_sub_epoch = vgcl->global_sub_epoch = 0;
    for (uint at = 0; at < VGCL_BYPASSES; at++)
        vgcl->bypasses[at] = vgcl->arrivals[at] = 0;
    vgcl->local_count = (uint)(get_local_size(0) * get_local_size(1) * get_local_size(2));
    vgcl->slot.local_size = plan.s5;
    vgcl->slot.local_shift = plan.s6;
    vgcl->is_fenced = is_fenced;
    vgcl->id_bits = vgcl_bits_for(VGCL_GROUP_SIZE(0) * VGCL_GROUP_SIZE(1) * VGCL_GROUP_SIZE(2));
    vgcl->sub_group_bits = VGCL_WIDEST_WARP_BITS;
#if VGCL_HAS_SUB_GROUP_BARRIERS
    if (has_sub_groups) {
        vgcl->sub_group_bits = vgcl_bits_for(get_max_sub_group_size());
        vgcl->id_bits = max(vgcl->id_bits, vgcl->sub_group_bits + vgcl_bits_for(get_num_sub_groups()));
        id = get_sub_group_id() << vgcl->sub_group_bits | get_sub_group_local_id();
    }
#endif
    vgcl->group_size = (uint4)(VGCL_GROUP_SIZE(0), VGCL_GROUP_SIZE(1), VGCL_GROUP_SIZE(2), 1);
    vgcl->global_size = (uint4)((uint)get_global_size(0), (uint)get_global_size(1), (uint)get_global_size(2), 1);
    ulong start = (ulong)(vgcl->group = vgcl_group()) << vgcl->id_bits;
    vgcl->first_number = plan.s0;
    vgcl->number = (start < plan.s1 ? plan.s0 + (uint)start : 0) | id;
}

/* Locks a free slot and returns its index plus 1, or 0 if none was found. */
VGCL_RARE uint vgcl_lock_slot(volatile __global uint *locks, uint count, uint lock, uint group)
{
#pragma unroll 1
    for (uint tries = 0; tries < 4 * count; tries++)
        if (atomic_xchg(locks + (group + tries) % count, lock) != lock)
            return (group + tries) % count + 1;
    return 0;
}

/* Locks and clears a slot for the group. There are more slots than groups that can run at once. */
VGCL_INLINE void vgcl_take_slot(__private vgcl_work *vgcl, uint8 plan)
{
    volatile __global uint *locks = (volatile __global uint *)vgcl->slot.arena;
    uint group = vgcl_group();

    if (!vgcl->local_id && group < plan.s2)
        locks[VGCL_MOST_SLOTS + group] = vgcl_lock_slot(locks, plan.s3, plan.s7, group);
    barrier(CLK_GLOBAL_MEM_FENCE);
    uint taken = group < plan.s2 ? locks[VGCL_MOST_SLOTS + group] : 0;
    vgcl->slot.lock = taken - 1;
    vgcl->slot.start = taken ? (VGCL_MOST_SLOTS + plan.s2) / 2 + vgcl->slot.lock * plan.s4 : 0;
    if (!taken)
        vgcl_note(vgcl, 0, 0, VGCL_PROBLEM_NO_SLOT, 0, 0, 0);
#pragma unroll 1
    for (uint at = vgcl->local_id; at < (taken ? plan.s4 : 0); at += vgcl->local_count)
        vgcl->slot.arena[vgcl->slot.start + at] = 0;
    barrier(CLK_GLOBAL_MEM_FENCE);
}

VGCL_INLINE void vgcl_leave_slot(__private vgcl_work *vgcl)
{
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (vgcl->slot.start && atomic_inc(VGCL_HEADER(vgcl)) == vgcl->local_count - 1)
        atomic_xchg((volatile __global uint *)vgcl->slot.arena + vgcl->slot.lock, 0);
}

#define VGCL_LAUNCH_PARAMETERS , __global ulong *vgcl_arena, uint8 vgcl_plan, ulong vgcl_caller
#define VGCL_LAUNCH_ARGUMENTS(work) , 0, (uint8)0, (ulong)(size_t)(work) + 1

/*
 * A kernel called by another kernel shares its caller's state, and gets no slot for its own __local
 * variables.
 */
#define VGCL_START(looks_up, is_called, takes_slot, has_variables, has_sub_groups, is_fenced)  \
    VGCL_DECLARE(looks_up, false)                                                              \
    const bool vgcl_is_launched = !(is_called) || !vgcl_caller;                                \
    __private vgcl_work *const vgcl =                                                          \
        (is_called) && vgcl_caller ? (__private vgcl_work *)(size_t)(vgcl_caller - 1) : &vgcl_own; \
    if (vgcl_is_launched) {                                                                    \
        vgcl_begin(vgcl, vgcl_arena, vgcl_plan, has_sub_groups, is_fenced);                    \
        if (takes_slot)                                                                        \
            vgcl_take_slot(vgcl, vgcl_plan);                                                   \
    } else if (has_variables) {                                                                \
        vgcl_note(vgcl, 0, 0, VGCL_PROBLEM_NO_SLOT, 0, 0, 0);                                  \
    }
#define VGCL_LEAVE (vgcl_is_launched ? vgcl_leave_slot(vgcl) : (void)0)

#else
#define VGCL_LAUNCH_PARAMETERS
#define VGCL_LAUNCH_ARGUMENTS(work)

/* A kernel called by another kernel does not get its caller's table of ranges. */
#define VGCL_START(looks_up, is_called, takes_slot, has_variables, has_sub_groups, is_fenced) \
    VGCL_DECLARE(looks_up, is_called)                                                         \
    __private vgcl_work *const vgcl = &vgcl_own;
#define VGCL_LEAVE (void)0
#endif
