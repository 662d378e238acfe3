/* SPDX-License-Identifier: MIT */
/* The events that conflicts.c passes to read_maps.c, which finds host writes to read-only maps. */
#ifndef VGCL_TRACKER_CHECKS_READ_MAPS_H
#define VGCL_TRACKER_CHECKS_READ_MAPS_H

#include "tracker/state/memory.h"

/* The program has learnt that the map's command is over. */
void read_maps_note_arrival(struct map *map);

/*
 * Stops checking the maps that a command may change, or uses as its host memory. `touch` is in the
 * view's allocation or, if `view` is NULL, in host memory. `is_hosts` says that the command was
 * given a pointer that the host may use.
 */
void read_maps_note_touch(const struct view *view, const struct touch *touch, bool is_hosts);

#endif
