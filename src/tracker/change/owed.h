/* SPDX-License-Identifier: MIT */
/*
 * Callbacks that are due but that the driver has not yet run. They often release objects, which
 * would count as leaks if the driver is far behind. The tracker lets the driver catch up before the
 * process exits and, under Valgrind or a sanitizer, before a context's last release.
 */
#ifndef VGCL_TRACKER_CHANGE_OWED_H
#define VGCL_TRACKER_CHANGE_OWED_H

#include "tracker/opencl/stage.h"

/* A callback that has yet to return. Embedded in the callback's record. */
struct owed_callback {
    struct link link;
    bool was_awaited; /* the tracker has given up waiting for it */

    /* Whether only the driver's delay keeps the callback from running. Needs the store's lock. */
    bool (*is_due)(const struct owed_callback *owed);

    /*
     * claim() needs the store's lock. If the tracker may run the callback in the driver's place, it
     * stops the driver from running it and returns true. call() then runs it, without the lock.
     */
    bool (*claim)(struct owed_callback *owed);
    void (*call)(struct owed_callback *owed);
};

extern const struct stage owed_stage;

/* Both need the store's lock. */
void owed_add(struct owed_callback *owed);
void owed_remove(struct owed_callback *owed);

/* Registers the exit handler, once. Call after a callback is set, without the store's lock. */
void owed_watch_exit(void);

void owed_reset(void);

#endif
