/* SPDX-License-Identifier: MIT */
/*
 * Memory for guarded buffers, once there are too many for each to have its own mapping: Linux
 * limits the number of mappings in a process. Callers hold the store's lock.
 */
#ifndef VGCL_TRACKER_CHANGE_GUARD_SLAB_H
#define VGCL_TRACKER_CHANGE_GUARD_SLAB_H

#include "tracker/base/base.h"

#define LARGEST_SLOT ((size_t)16 << 20)

/* Unused space on each side of a mapping. It costs nothing, and absorbs a long overrun. */
#define ROOM ((size_t)64 << 10)

/* Returns a slot aligned to a page, or to its size if that is less. NULL if out of memory. */
unsigned char *slab_take(size_t size);
void slab_give_back(unsigned char *slot, size_t size);

void slabs_reset(void);

#endif
