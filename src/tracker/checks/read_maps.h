/* SPDX-License-Identifier: MIT */
/* What conflicts.c tells read_maps.c, which finds the host's writes to a map that is for reading.
 */
#ifndef VGCL_TRACKER_CHECKS_READ_MAPS_H
#define VGCL_TRACKER_CHECKS_READ_MAPS_H

#include "tracker/state/memory.h"

/* The program has learnt that the map's command is over. */
void read_maps_note_arrival(struct map *map);

/*
 * A command may now run with this touch, which is in the view's allocation or, for NULL, on the
 * host. `is_hosts` says that the command was given a pointer that the host may use.
 */
void read_maps_note_touch(const struct view *view, const struct touch *touch, bool is_hosts);

#endif
