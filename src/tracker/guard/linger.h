/* SPDX-License-Identifier: MIT */
/* Gives the inspections of an exiting process a few seconds to end. It flushes no queue. */
#ifndef VGCL_TRACKER_GUARD_LINGER_H
#define VGCL_TRACKER_GUARD_LINGER_H

/* Call it after a launch. The driver has its exit handlers by then, so they will run later. */
void linger_at_exit(void);

#endif
