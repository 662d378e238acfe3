/* SPDX-License-Identifier: MIT */
/*
 * Host memory of the driver's for the copies of margins and reports, in one area for each context.
 * NVIDIA's driver makes reads into other memory take turns, so one of the guard's that waits for a
 * launch would hold up the program's in every queue.
 *
 * An area keeps its context alive, so it is freed as soon as the program has let go of that.
 */
#ifndef VGCL_TRACKER_CHANGE_GUARD_PINNED_H
#define VGCL_TRACKER_CHANGE_GUARD_PINNED_H

#include "tracker/change/guard/margin.h"
#include "tracker/opencl/driver.h"

struct copy {
    _Alignas(uint64_t) unsigned char margins[SIDES][WIDE_MARGIN];
};

/* For a new context, if the driver allows it. */
void pinned_open(const struct loader *loader, uintptr_t context, uintptr_t device);

/* Its area gives no more copies. Returns whether some are still taken. */
bool pinned_close(uintptr_t context);

/* Frees the closed areas that are idle. That may wait for the device. */
void pinned_sweep(const struct loader *loader);

/* The caller of these two holds the store's lock. They fail if it is not for an area to do. */
struct copy *pinned_take(uintptr_t context);
bool pinned_give_back(const struct copy *copy);

void pinned_reset(void);

#endif
