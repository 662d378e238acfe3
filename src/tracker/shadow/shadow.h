/* SPDX-License-Identifier: MIT */
/*
 * Asks Memcheck or AddressSanitizer, whichever is present, about the program's memory. Callers have
 * turned Memcheck's reports off with mode_set_quiet(). Memory that the tracker has hidden counts as
 * unaddressable here; marks.h has versions that see past the marks.
 */
#ifndef VGCL_TRACKER_SHADOW_SHADOW_H
#define VGCL_TRACKER_SHADOW_SHADOW_H

#include "tracker/state/ranges.h"

/* Whether the program may touch this byte. */
bool shadow_is_addressable(uint64_t address);

/* The first byte that the program may not touch, or 0. */
uint64_t shadow_find_fault(struct range range);

/* The size of the live heap block that starts at the address, as Memcheck knows it; or 0. */
size_t shadow_block_size(uint64_t address);

/* Whether the range lies in one live heap block. The test is quick, but may wrongly say no. */
bool shadow_is_within_block(struct range range);

#endif
