/* SPDX-License-Identifier: MIT */
/* Asks Memcheck or AddressSanitizer, whichever is present, about the program's memory. */
#ifndef VGCL_TRACKER_HOST_SHADOW_H
#define VGCL_TRACKER_HOST_SHADOW_H

#include "tracker/log_format.h"

#include <stddef.h>

/*
 * The track_flag bits for the sanitizers in this process. It
 * sends their reports to the directory.
 */
unsigned shadow_find_sanitizers(const char *directory);

/* At exit, before the leak check: the program may have sent the reports elsewhere since. */
void shadow_reclaim_reports(void);

/* Whether the program may touch this byte. It reports nothing. */
bool is_addressable(uintptr_t address);

/*
 * The first byte that the program may not touch, or 0. Memcheck
 * reports it unless it is kept quiet.
 */
uintptr_t shadow_find_fault(uintptr_t start, size_t size);

/*
 * Has AddressSanitizer say what is at the address, once for each stack. `counter` is the one that
 * the report belongs to, or 0.
 */
void shadow_report_to_sanitizer(uintptr_t address, log_id stack, log_id counter);

#endif
