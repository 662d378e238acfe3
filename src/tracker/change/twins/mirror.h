/* SPDX-License-Identifier: MIT */
/*
 * Does to the record of written bytes what a command does to its memory. Any commands for that wait
 * for what the program's command does, which in turn waits for them.
 */
#ifndef VGCL_TRACKER_CHANGE_TWINS_MIRROR_H
#define VGCL_TRACKER_CHANGE_TWINS_MIRROR_H

#include "tracker/change/guard/waits.h"

/* How many events it may add to a wait list, for each of the operation's accesses. */
#define MIRROR_EVENTS 3

/* Also for a launch whose writes no twin follows. It counts as writing all that it may. */
void mirror_command(struct waits *waits);

#endif
