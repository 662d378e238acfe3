/* SPDX-License-Identifier: MIT */
/*
 * Tells an attached debugger that the logs may hold a new fault. vgcl then triages the logs to
 * decide whether to stop.
 */
#ifndef VGCL_TRACKER_LOG_ALERT_H
#define VGCL_TRACKER_LOG_ALERT_H

#include "tracker/base/mode.h"

/* Does nothing. launch/debugger.py has a breakpoint on this function. */
EXPORTED void vgcl_debug_stop(void);

/* Call for each new counter. If it counts a fault, this thread's next alert_debugger() alerts. */
void alert_note_counter(enum track_measure measure);

/*
 * Call on a driver's thread, once its counters are filled in. Passes its pending alert to the next
 * alert_debugger() on any thread.
 */
void alert_hand_over(void);

void alert_if_noted(void);

/* Alerts if a fault is pending. Call with this thread's counters filled in, and no lock held. */
static inline void alert_debugger(void)
{
    if (mode.is_debugged)
        alert_if_noted();
}

#endif
