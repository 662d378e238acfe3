/* SPDX-License-Identifier: MIT */
/* An operation as the touches that conflicts.c judges, and the history that each belongs to. */
#ifndef VGCL_TRACKER_CHECKS_WORK_H
#define VGCL_TRACKER_CHECKS_WORK_H

#include "tracker/state/operation.h"

/* A touch, and the memory that it is in. */
struct item {
    struct touch touch; /* its extent is in the view's allocation, or else on the host */
    struct view *view;  /* held, or NULL */
    log_id cause;       /* the counter of a fault that any conflict follows from, or 0 */
    bool is_hosts;      /* the memory is given by a pointer that the host may use */
};

/* All that one command or free does. */
struct work {
    struct follower follower; /* the first member; used while the command is held back */
    bool changes_maps;
    size_t count;
    size_t room;
    struct item items[];
};

/* For work_free(). NULL if the operation names no memory, or memory is out. */
struct work *work_of(const struct operation *operation);
void work_free(struct work *work);

/* After work_of(), for a command that has been enqueued. */
void work_count_writers(const struct operation *operation);

/* Commands have run that the model lacks. */
void work_note_unseen_writers(void);

/*
 * A buffer that lies in the program's memory shares the history of that memory, and `shift` leads
 * there from the buffer's offsets.
 */
struct history **item_history(const struct item *item, uint64_t *shift);

/* The item's touch as its history has it. `moved` is used if that differs. */
const struct touch *item_shifted(const struct item *item, uint64_t shift, struct touch *moved);

struct history *work_host_history(void);
void work_reset(void);

#endif
