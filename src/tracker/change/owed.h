/* SPDX-License-Identifier: MIT */
/*
 * Callbacks that the driver owes the program. They often release objects, and a driver may be far
 * behind with them, so that those objects would count as leaks. The tracker lets the driver catch
 * up before the process ends and, under Valgrind or a sanitizer, before a context does.
 */
#ifndef VGCL_TRACKER_CHANGE_OWED_H
#define VGCL_TRACKER_CHANGE_OWED_H

#include "tracker/opencl/stage.h"

/* Part of a callback's record. */
struct debt {
    struct link link;
    bool was_awaited; /* in vain */

    /* With the store's lock: whether nothing but the driver's delay keeps it from having run. */
    bool (*is_due)(const struct debt *debt);

    /* With the lock: if the tracker may call it in the driver's place, keeps the driver from that.
     */
    bool (*claim)(struct debt *debt);
    void (*call)(struct debt *debt);
};

extern const struct stage owed_stage;

/* Both need the store's lock. */
void owed_add(struct debt *debt);
void owed_remove(struct debt *debt);

/* After a call that has set a callback, and without the lock. */
void owed_watch_exit(void);

void owed_reset(void);

#endif
