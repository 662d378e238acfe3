/* SPDX-License-Identifier: MIT */
#include "tracker/host/sharing.h"

#define MOST_RANGES 256

static struct shared {
    uintptr_t flipped_start; /* so that it keeps no lost block reachable */
    size_t size;
} ranges[MOST_RANGES];
static unsigned count;
static bool everything;

void sharing_add(uintptr_t start, size_t size)
{
    for (unsigned i = 0; size && i < count; i++)
        if (ranges[i].flipped_start == ~start && ranges[i].size >= size)
            return;
    everything |= !size || count == MOST_RANGES;
    if (!everything)
        ranges[count++] = (struct shared){~start, size};
}

bool sharing_overlaps(struct range range)
{
    for (unsigned i = 0; !everything && i < count; i++)
        if (range.start < ~ranges[i].flipped_start + ranges[i].size &&
            ~ranges[i].flipped_start < range.start + range.size)
            return true;
    return everything;
}
