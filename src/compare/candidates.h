/* SPDX-License-Identifier: MIT */
/* The search for a partner among many that look alike, at a bounded cost. */
#ifndef VGCL_COMPARE_CANDIDATES_H
#define VGCL_COMPARE_CANDIDATES_H

#include <glib.h>
#include <stdbool.h>

/* One is tried against so many. If none of them fits, it counts as new. */
#define MOST_CANDIDATES 256

/* Removes the first that fits from the queue, and returns it; or NULL. The queue may be NULL. */
void *candidates_take(GQueue *queue, bool (*fits)(const void *candidate, const void *wanted),
                      const void *wanted);

#endif
