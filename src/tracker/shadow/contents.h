/* SPDX-License-Identifier: MIT */
/* Checksums of host memory, and storage for Memcheck's validity bits while the memory is marked. */
#ifndef VGCL_TRACKER_SHADOW_CONTENTS_H
#define VGCL_TRACKER_SHADOW_CONTENTS_H

#include "tracker/state/extent.h"
#include "tracker/state/snapshot.h"

/*
 * Computes the range's checksum. Returns false if the range cannot be read. Under Valgrind the
 * range must be addressable, and *is_defined is set to whether all of it is initialised.
 */
bool contents_sum(struct range range, uint64_t *sum, bool *is_defined);

/*
 * Under Valgrind: a snapshot of which of the extent's bytes have any initialised bit. Its offsets
 * start at 0 and skip the gaps. It has no `bytes` if everything is initialised, or on failure. This
 * needs no lock.
 */
struct snapshot contents_initialised(const struct extent *extent);

/* Under Valgrind: saves the range's validity bits. Memory with none saved counts as initialised. */
void contents_save_bits(struct range range);

/* Sets the range's saved validity bits to all initialised, or all uninitialised. */
void contents_set_saved_bits(struct range range, bool is_defined);

/* Makes the range addressable, restores its saved validity bits, and discards the saved copy. */
void contents_restore_bits(struct range range);

void contents_reset(void);

#endif
