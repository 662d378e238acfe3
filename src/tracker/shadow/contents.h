/* SPDX-License-Identifier: MIT */
/* Checksums of host memory, and a place for Memcheck's knowledge of it while it is marked. */
#ifndef VGCL_TRACKER_SHADOW_CONTENTS_H
#define VGCL_TRACKER_SHADOW_CONTENTS_H

#include "tracker/state/extent.h"
#include "tracker/state/snapshot.h"

/*
 * Fails if the range cannot be read. Under Valgrind it has to be addressable, and *is_defined is
 * set to whether all of it is initialised.
 */
bool contents_sum(struct range range, uint64_t *sum, bool *is_defined);

/*
 * Under Valgrind: which of the extent's bytes have an initialised bit, counted from 0 without the
 * gaps. It says nothing if all are initialised, or if that cannot be told. This needs no lock.
 */
struct snapshot contents_initialised(const struct extent *extent);

/* Under Valgrind: keeps which bits of the range are initialised. What is not kept is. */
void contents_save_bits(struct range range);

/* Changes what has been kept. */
void contents_set_saved_bits(struct range range, bool is_defined);

/* Makes the range addressable, with the bits that were kept, and forgets those. */
void contents_restore_bits(struct range range);

void contents_reset(void);

#endif
