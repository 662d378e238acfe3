/* SPDX-License-Identifier: MIT */
/*
 * For in_flight.c: watches the host memory of commands that the program does not yet know to be
 * complete.
 *
 * The memory is marked (see shadow/marks.h) whenever the driver is not accessing it: while a user
 * event holds its command back, and once the command has finished. Marks cost next to nothing then.
 * So a watch asks the tracker to finish its command before the program goes on, as does any later
 * command that needs the marks lifted.
 */
#ifndef VGCL_TRACKER_CHECKS_WATCH_H
#define VGCL_TRACKER_CHECKS_WATCH_H

#include "tracker/shadow/marks.h"
#include "tracker/state/operation.h"

/* Only the first three kinds get marks. Where two overlap, the kind listed first wins. */
enum watch_kind {
    WATCH_DESTINATION = MARK_DESTINATION,
    WATCH_UNMAPPED = MARK_UNMAPPED, /* outlasts its command, until watches_end_unmapped() */
    WATCH_SOURCE = MARK_SOURCE,
    WATCH_BACKING, /* host memory behind a buffer: may be accessed, but must not be freed */
    WATCH_ALIAS,   /* any other memory that the driver may touch for the command */
    WATCH_KINDS,
};

struct watched {
    enum watch_kind kind;
    bool is_written;   /* the driver may write the memory */
    bool is_map;       /* it is the destination of a map; the unmap ends the watch */
    bool is_contested; /* earlier commands may access it while this command is held back */
    log_id created;    /* for WATCH_BACKING: the stack that created the buffer */
};

/*
 * Adds memory to the watch of the operation's command, and lifts the marks that are in the
 * driver's way. It may set `wants_finish`.
 */
void watch_add(struct operation *operation, const struct extent *extent, struct watched watched);

/*
 * After the call: starts watching the memory that watch_add() added. If the call's sizes cannot be
 * trusted, the kinds of memory that get marks stay unwatched.
 */
void watch_arm(struct operation *operation, bool is_trusted);

/* Whether the watched source or destination of any transfer overlaps the range. */
bool watches_overlap(struct range range);

/*
 * Checks and stops watching memory that goes back to the driver. With `only_maps`, stops watching
 * only the maps in the range.
 */
void watches_end_within(struct range range, bool only_maps);
void watches_end_unmapped(void);

/* Stops watching the commands that happen before `command`, and logs a miss for each. */
void watches_give_up_before(const struct command *command);

/*
 * For a new map whose region overlaps other maps. An access cannot be attributed to one map, so the
 * new map is not watched, and neither is any other map unless it happens before the new map.
 */
void watches_give_up_maps(const struct operation *operation, struct range region);

/* Checks the memory of the commands that happen before `command` now, and goes on watching it. */
void watches_check_before(const struct command *command);

/* Sets the marks that have become possible since the last call. */
void watches_settle(void);

/*
 * Both lift the marks, since marked memory hides pointers from the leak check.
 * watches_end_at_exit() also reports the faults that are certain.
 */
void watches_end_at_exit(void);
void watches_lift_silently(void);

void watches_reset(void);

#endif
