/* SPDX-License-Identifier: MIT */
/* Linear ids of the work-item and its group. */

VGCL_INLINE uint vgcl_item(void)
{
    return (uint)(get_global_id(0) - get_global_offset(0)) +
           (uint)get_global_size(0) *
               ((uint)(get_global_id(1) - get_global_offset(1)) +
                (uint)get_global_size(1) * (uint)(get_global_id(2) - get_global_offset(2)));
}

/*
 * Whether to compute the id once, at the kernel's start. Only a fault needs the id, and keeping it
 * costs a GPU a register. But POCL would inline every function that asks for the id.
 */
#if VGCL_IS_SHADOWED || defined POCL_DEVICE_ADDRESS_BITS
#define VGCL_KEEPS_ITEM 1
#else
#define VGCL_KEEPS_ITEM 0
#endif

#if VGCL_IS_SHADOWED
#define VGCL_WIDEST_WARP_BITS 6

/* The nominal size of a group. From OpenCL C 2.0 on, the last groups may be smaller. */
#if __OPENCL_C_VERSION__ >= 200
#define VGCL_GROUP_SIZE(axis) (uint) get_enqueued_local_size(axis)
#else
#define VGCL_GROUP_SIZE(axis) (uint) get_local_size(axis)
#endif

VGCL_INLINE uint vgcl_group(void)
{
    return (uint)(get_group_id(0) +
                  get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * get_group_id(2)));
}

VGCL_INLINE uint vgcl_local_id(void)
{
    return (uint)(get_local_id(0) +
                  get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2)));
}
#endif
