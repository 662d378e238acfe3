/* SPDX-License-Identifier: MIT */
/* Reads the account of device memory in one tracker log. */
#ifndef VGCL_INPUT_TRACKER_TRACK_MEMORY_H
#define VGCL_INPUT_TRACKER_TRACK_MEMORY_H

#include "input/tracker/track_stacks.h"
#include "model/device_memory.h"

/* Adds a struct pool for each pool in which the process allocated, or tried to. */
void track_memory_read(const struct track_file *file, struct track_stacks *stacks,
                       GPtrArray *pools);

#endif
