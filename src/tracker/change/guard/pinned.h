/* SPDX-License-Identifier: MIT */
/*
 * Pinned host memory for the copies of margins and reports, in one area for each context. NVIDIA's
 * driver serialises reads into unpinned memory, so a read of the guard's that waits for a launch
 * would hold up the program's reads in every queue.
 *
 * An area keeps its context alive, so it is freed as soon as the program has released the context.
 */
#ifndef VGCL_TRACKER_CHANGE_GUARD_PINNED_H
#define VGCL_TRACKER_CHANGE_GUARD_PINNED_H

#include "tracker/change/guard/margin.h"
#include "tracker/opencl/driver.h"

struct copy {
    _Alignas(uint64_t) unsigned char margins[SIDES][WIDE_MARGIN];
};

/* Creates the area for a new context, if the driver allows it. */
void pinned_open(const struct loader *loader, uintptr_t context, uintptr_t device);

/* Stops handing out copies from the context's area. Returns whether any are still in use. */
bool pinned_close(uintptr_t context);

/* Frees the closed areas that are idle. That may wait for the device. */
void pinned_sweep(const struct loader *loader);

/*
 * Both need the store's lock. pinned_take() returns NULL if the context has no open area with a
 * free copy. pinned_give_back() returns false if the copy is not from an area.
 */
struct copy *pinned_take(uintptr_t context);
bool pinned_give_back(const struct copy *copy);

void pinned_reset(void);

#endif
