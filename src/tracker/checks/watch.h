/* SPDX-License-Identifier: MIT */
/*
 * The host memory of commands that the program does not yet know to be over, for in_flight.c.
 *
 * Such memory is marked whenever the driver is not at work on it: while its command is held back,
 * and once that has finished. Marks cost next to nothing then. So a watch asks for its command to
 * finish before the program goes on, and so does any later command that needs the marks lifted.
 */
#ifndef VGCL_TRACKER_CHECKS_WATCH_H
#define VGCL_TRACKER_CHECKS_WATCH_H

#include "tracker/shadow/marks.h"
#include "tracker/state/operation.h"

/* The first three get marks, and where they overlap the earlier kind wins. */
enum watch_kind {
    WATCH_DESTINATION = MARK_DESTINATION,
    WATCH_UNMAPPED = MARK_UNMAPPED, /* it lasts beyond its command, until watches_end_unmapped() */
    WATCH_SOURCE = MARK_SOURCE,
    WATCH_BACKING, /* the program's own memory behind a buffer: it only must not be freed */
    WATCH_ALIAS,   /* any other memory that the driver may touch for the command */
    WATCH_KINDS,
};

struct watched {
    enum watch_kind kind;
    bool is_written;   /* by the driver, perhaps */
    bool is_map;       /* the destination of one, which its unmap ends */
    bool is_contested; /* earlier commands may be at work on it while this one is held back */
    log_id created;    /* the buffer, for WATCH_BACKING */
};

/*
 * Adds memory to the watch of the operation's command, and lifts the marks that are in the
 * driver's way. It may set `wants_finish`.
 */
void watch_add(struct operation *operation, const struct extent *extent, struct watched watched);

/* After the call: from now on what was added is watched or, if it cannot be trusted, is not. */
void watch_arm(struct operation *operation, bool is_trusted);

/* Whether any transfer has memory in the range. */
bool watches_overlap(struct range range);

/* For memory that goes back to the driver; or, with `only_maps`, for the maps in it. */
void watches_end_within(struct range range, bool only_maps);
void watches_end_unmapped(void);

/* Ends the watches of the commands before this one, which is a miss for each. */
void watches_give_up_before(const struct command *command);

/*
 * For a map whose region other maps overlap. Nothing tells by which map the program comes to a
 * byte, so this one is not watched, nor is another unless that has to be complete first.
 */
void watches_give_up_maps(const struct operation *operation, struct range region);

/* Looks at the memory of the commands before this one now, and goes on watching it. */
void watches_check_before(const struct command *command);

/* Marks what has come free since the last time. */
void watches_settle(void);

/* Marks would hide pointers from the leak check. The first also reports what it can be sure of. */
void watches_end_at_exit(void);
void watches_lift_silently(void);

void watches_reset(void);

#endif
