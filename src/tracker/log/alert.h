/* SPDX-License-Identifier: MIT */
/* Tells an attached debugger that the logs may have a new fault. vgcl decides whether they do. */
#ifndef VGCL_TRACKER_LOG_ALERT_H
#define VGCL_TRACKER_LOG_ALERT_H

#include "tracker/base/mode.h"

/* Does nothing. launch/debugger.py has a breakpoint on this function. */
EXPORTED void vgcl_debug_stop(void);

/* For each new counter. Remembers, for this thread, whether the measure is a fault's. */
void alert_note_counter(enum track_measure measure);

/* For a driver's thread, whose complete counters the program's next check is to stop for. */
void alert_hand_over(void);

void alert_if_noted(void);

/* Call this where the thread's counters are complete, and the thread holds no lock. */
static inline void alert_debugger(void)
{
    if (mode.is_debugged)
        alert_if_noted();
}

#endif
