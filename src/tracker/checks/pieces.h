/* SPDX-License-Identifier: MIT */
/*
 * For watch.c: the contiguous pieces of host memory that commands use, and the marks on them (see
 * shadow/marks.h).
 */
#ifndef VGCL_TRACKER_CHECKS_PIECES_H
#define VGCL_TRACKER_CHECKS_PIECES_H

#include "tracker/checks/watch.h"

/* The host memory that one command uses. */
struct watch {
    struct follower follower; /* the first member */
    struct link link;
    struct list pieces;
    uint64_t serial;
    uint64_t call; /* the call's ordinal among the calls with this stack */
    log_id stack;
    bool must_finish; /* the tracker will wait for its command */
    bool has_missed;
};

/*
 * One contiguous part of a command's host memory. The piece is "placed" while it is being watched,
 * and "busy" while the driver may be accessing it.
 */
struct piece {
    struct link link; /* the first member */
    struct watch *watch;
    struct watched watched;
    bool on_stack;
    bool is_placed;
    bool is_busy;
    struct range_node placed; /* holds the piece's range even while it is not placed */
    struct range_node busy;
};

static inline enum progress watch_progress(const struct watch *watch)
{
    return watch->follower.command->progress;
}

/* Logs a miss, at most once for each watch: some of its memory could not be watched. */
void watch_miss(struct watch *watch, const char *cause);

/*
 * Whether memory of this kind can be made unaddressable in this run, so that Memcheck or
 * AddressSanitizer reports an access on the line that makes it.
 */
bool pieces_can_hide(enum watch_kind kind);

/*
 * Adds a piece, not yet placed, to the watch. Sets `must_finish` if marks have to wait for the
 * command to finish.
 */
void piece_add(struct watch *watch, struct range range, struct watched watched);

/* Start and stop watching a piece. Its marks are set later, by watches_settle(). */
void piece_place(struct piece *piece);
void piece_unplace(struct piece *piece);

/*
 * Call when the piece's command has progressed. Lifts marks if the driver may now access the
 * memory, or queues the memory for marking if the driver is done with it.
 */
void piece_update(struct piece *piece);

/*
 * Both free the piece. piece_end() first lifts its marks, and reports memory that was changed or
 * freed. piece_free() leaves the marks in place.
 */
void piece_end(struct piece *piece);
void piece_free(struct piece *piece);

/* The next placed piece of this kind that overlaps the range; the first if `previous` is NULL. */
struct piece *pieces_next(enum watch_kind kind, const struct piece *previous, struct range range);

/* Lifts the marks in the range, and reports any marked memory that was changed or freed. */
void pieces_check(struct range range);

void pieces_reset(void);

#endif
