/* SPDX-License-Identifier: MIT */
/* The calling thread's stack. */
#ifndef VGCL_TRACKER_BACKTRACE_H
#define VGCL_TRACKER_BACKTRACE_H

#include "tracker/log_format.h"

/*
 * Stores up to TRACK_MAX_DEPTH addresses, each inside a call instruction, starting with the one
 * that called the tracker. Returns how many. The caller holds the tracker's lock.
 */
unsigned backtrace_take(uintptr_t *pcs);

#endif
