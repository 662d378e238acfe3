/* SPDX-License-Identifier: MIT */
/* The rows of host memory that commands have, and the marks on those, for watch.c. */
#ifndef VGCL_TRACKER_CHECKS_PIECES_H
#define VGCL_TRACKER_CHECKS_PIECES_H

#include "tracker/checks/watch.h"

/* The memory of one command. */
struct watch {
    struct follower follower; /* the first member */
    struct link link;
    struct list pieces;
    uint64_t serial;
    uint64_t call; /* its number among those of the stack */
    log_id stack;
    bool is_hurried; /* the tracker will wait for its command */
    bool has_missed;
};

/* One row of a command's memory. */
struct piece {
    struct link link; /* the first member */
    struct watch *watch;
    struct watched watched;
    bool on_stack;
    bool is_placed;
    bool is_busy;
    struct range_node placed; /* it always has the range */
    struct range_node busy;
};

static inline enum progress watch_progress(const struct watch *watch)
{
    return watch->follower.command->progress;
}

/* Counts, once for each watch, that some of its memory could not be watched. */
void watch_miss(struct watch *watch, const char *cause);

/* Whether the tool can report an access to such memory on its own line. */
bool pieces_can_hide(enum watch_kind kind);

/* Adds a piece to the watch, and sets `is_hurried` if the piece needs that. */
void piece_add(struct watch *watch, struct range range, struct watched watched);

/* A piece is watched only while it is placed. Its marks are set by watches_settle(). */
void piece_place(struct piece *piece);
void piece_unplace(struct piece *piece);

/* After its command has made progress: makes way for the driver, or notes that it has gone. */
void piece_update(struct piece *piece);

/* Both free the piece. The first looks at its memory, and the second leaves its marks on. */
void piece_end(struct piece *piece);
void piece_free(struct piece *piece);

/* The next placed piece of this kind that overlaps the range, or the first for NULL. */
struct piece *pieces_next(enum watch_kind kind, const struct piece *previous, struct range range);

/* Lifts the marks in the range, and reports what became of their memory. */
void pieces_check(struct range range);

void pieces_reset(void);

#endif
