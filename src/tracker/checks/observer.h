/* SPDX-License-Identifier: MIT */
/*
 * An observer is the part of a check that runs in the program. It reads operations and the state,
 * and counts what it finds in the log. To add one, write checks/NAME.c, which defines
 * NAME_observer, and list it and its diagnoses in tracker/checks.def.
 */
#ifndef VGCL_TRACKER_CHECKS_OBSERVER_H
#define VGCL_TRACKER_CHECKS_OBSERVER_H

#include "tracker/state/operation.h"

/* Any may be NULL. But for the last two, each runs with the store's lock, and Memcheck is quiet. */
struct observer {
    /* Before the driver sees the call. Its releases have been made, and its command is a draft. */
    void (*before)(struct operation *operation);
    void (*after)(struct operation *operation);

    /* After each batch of changes to the state, before the program goes on. */
    void (*settle)(void);
    void (*at_exit)(void);

    /* In a forked child, which has its parent's memory but not its commands. */
    void (*after_fork)(void);

    /* First of all, and again in a child: lets go of all that is known, without looking at it. */
    void (*reset)(void);
};

#define OBSERVER(name, check) extern const struct observer name##_observer;
#include "tracker/checks.def"

/* Each tells the observers of the checks that are on. The first two also settle them. */
void observers_before(struct operation *operation);
void observers_after(struct operation *operation);
void observers_settle(void);

/* These take the lock themselves, if they need it. */
void observers_exit(void);
void observers_after_fork(void);
void observers_reset(void);

#endif
