/* SPDX-License-Identifier: MIT */
/* The runtime of AddressSanitizer or LeakSanitizer, where the program has one. */
#ifndef VGCL_TRACKER_SHADOW_SANITIZER_H
#define VGCL_TRACKER_SHADOW_SANITIZER_H

#include "tracker/log_format.h"
#include "tracker/state/ranges.h"

/*
 * Returns the track_flag bits for the sanitizers in this process, and sends their reports to
 * `directory`. `expected` says that the executable may hold a runtime that does not export its
 * interface.
 */
unsigned sanitizer_find(const char *directory, bool expected);

/* At exit: makes sure that the leak check's report reaches the log. */
void sanitizer_exit(void);

/* ---- The rest need AddressSanitizer. */

/* The first byte that the program may not touch, or 0. */
uintptr_t sanitizer_find_fault(struct range range);

/*
 * Returns false if the range's last bytes cannot be poisoned, because they share an eight-byte
 * granule with memory that must stay addressable.
 */
bool sanitizer_poison(struct range range);
void sanitizer_unpoison(struct range range);

/* Whether the runtime itself has poisoned the byte, as it does when a block is freed. */
bool sanitizer_has_reclaimed(uintptr_t address);

/* `explain` is given the address of each error that the runtime reports, after the report. */
void sanitizer_explain_errors(void (*explain)(uintptr_t address));

/* Adds a line for vgcl to the runtime's log. */
void sanitizer_print(const char *prefix, const char *text);

/*
 * Makes the runtime report an error that describes the address, once for each stack and counter.
 * `counter` is the counter that the report belongs to, or 0.
 */
void sanitizer_report(uintptr_t address, log_id stack, log_id counter);

#endif
