/* SPDX-License-Identifier: MIT */
/* Reads the tracker's logs, with their stacks symbolised. */
#ifndef VGCL_INPUT_TRACKER_TRACK_LOG_H
#define VGCL_INPUT_TRACKER_TRACK_LOG_H

#include "model/tracking.h"

/*
 * Returns a struct tracking for each log in the directory, in an array that frees them. The
 * tracking of an unreadable log has only a name and a gap. `series` maps a counter's name to a
 * GArray of its struct sample.
 */
GPtrArray *track_log_read(const char *directory, GHashTable *series);

#endif
