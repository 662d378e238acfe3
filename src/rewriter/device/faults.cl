/* SPDX-License-Identifier: MIT */
/* Records a fault in the launch's report. */

typedef struct {
    uint key, other_site, item, other_item;
} vgcl_fault;

VGCL_INLINE vgcl_fault vgcl_fault_at(uint site, uint problem, uint item)
{
    vgcl_fault fault = {site * VGCL_PROBLEMS + problem, site, item, item};

    return fault;
}

VGCL_INLINE uint vgcl_saturate(ulong number)
{
    return number >> 32 ? ~0U : (uint)number;
}

VGCL_INLINE bool vgcl_claim(volatile __global uint *word, uint value)
{
    uint old = atomic_cmpxchg(word, 0, value);

    return !old | (old == value);
}

/*
 * Counts a fault in its entry, and returns the work-item's new `faults`. Only the entry's example
 * access depends on which work-item comes first.
 */
VGCL_INLINE ulong vgcl_record(__global vgcl_report *report, ulong faults, vgcl_fault fault,
                              uint region, ulong size, ulong distance, uint width)
{
    uint at = 0;

    if (faults & VGCL_LOST)
        return faults;
#pragma unroll 1
    while (at < VGCL_REPORT_ENTRIES &&
           !(vgcl_claim(&report->entries[at].key, fault.key) &&
             vgcl_claim(&report->entries[at].flipped_region, ~region) &&
             vgcl_claim(&report->entries[at].flipped_other, ~fault.other_site)))
        at++;
    if (at == VGCL_REPORT_ENTRIES) {
        report->is_full = 1;
        return faults;
    }
    __global vgcl_entry *entry = &report->entries[at];
    if (!atomic_inc(&entry->accesses)) {
        entry->width = width;
        entry->item = fault.item;
        entry->other_item = fault.other_item;
        entry->size = size;
        entry->distance = distance;
    }
    atomic_add(&entry->items, (uint)(~faults >> at & 1));
    atomic_max(&entry->flipped_first_item, ~fault.item);
    atomic_max(&entry->flipped_nearest, ~vgcl_saturate(distance));
    atomic_max(&entry->farthest, vgcl_saturate(distance));
    return faults | 1UL << at;
}

#if VGCL_IS_SHADOWED
VGCL_RARE ulong vgcl_record_plainly(__global vgcl_report *report, ulong faults, uint item, uint site,
                                    uint other_site, uint problem, uint region, ulong size,
                                    ulong distance)
{
    vgcl_fault fault = vgcl_fault_at(site, problem, item);

    fault.other_site = other_site;
    return vgcl_record(report, faults, fault, region, size, distance, 0);
}

VGCL_INLINE void vgcl_note(__private vgcl_work *vgcl, uint site, uint other_site, uint problem,
                           uint region, ulong size, ulong distance)
{
    vgcl->faults = vgcl_record_plainly(vgcl->report, vgcl->faults, vgcl->item, site, other_site,
                                       problem, region, size, distance);
}
#endif
