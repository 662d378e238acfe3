/* SPDX-License-Identifier: MIT */
/*
 * Keeps the shadow of written bytes (see written.h) in step with the program's commands. The
 * commands that update the shadow wait for the same events as the program's command, which in turn
 * waits for them.
 */
#ifndef VGCL_TRACKER_CHANGE_TWINS_MIRROR_H
#define VGCL_TRACKER_CHANGE_TWINS_MIRROR_H

#include "tracker/change/guard/waits.h"

/* The most events that mirror_command() adds to a wait list for each access. */
#define MIRROR_EVENTS 3

/*
 * Updates the shadows for the request's command. Also used for a launch whose writes no twin
 * records in full, which counts as writing everything that it may write.
 */
void mirror_command(struct waits *waits);

#endif
