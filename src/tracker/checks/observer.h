/* SPDX-License-Identifier: MIT */
/*
 * An observer is the part of a check that runs in the program. It reads operations and the state,
 * and counts what it finds in the log. To add one, write checks/NAME.c, which defines
 * NAME_observer, and list it and its diagnoses in tracker/checks.def.
 */
#ifndef VGCL_TRACKER_CHECKS_OBSERVER_H
#define VGCL_TRACKER_CHECKS_OBSERVER_H

#include "tracker/state/operation.h"

/*
 * Any hook may be NULL. All but `after_fork` and `reset` run with the store's lock held and
 * Memcheck's reports suppressed.
 */
struct observer {
    /*
     * Before the driver sees the call. The state already reflects the call's releases, and its
     * command is still COMMAND_DRAFT.
     */
    void (*before)(struct operation *operation);

    /* After the driver has returned, even if the call failed; see `has_succeeded`. */
    void (*after)(struct operation *operation);

    /* After each batch of changes to the state, before the program goes on. */
    void (*settle)(void);

    /* As the process exits, unless mode.is_lean. */
    void (*at_exit)(void);

    /* In a forked child, which has its parent's memory but not its commands. */
    void (*after_fork)(void);

    /* At start-up, and again in a forked child: discards all state without reading it. */
    void (*reset)(void);
};

#define OBSERVER(name, check) extern const struct observer name##_observer;
#include "tracker/checks.def"

/* Each runs one hook of every enabled observer. The first two then run `settle` too. */
void observers_before(struct operation *operation);
void observers_after(struct operation *operation);
void observers_settle(void);

/* These take the store's lock themselves, if they need it. */
void observers_exit(void);
void observers_after_fork(void);
void observers_reset(void);

#endif
