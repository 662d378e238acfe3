/* SPDX-License-Identifier: MIT */
/*
 * Turns an operation into the touches (see state/history.h) that conflicts.c judges, and finds the
 * history that each touch belongs to.
 */
#ifndef VGCL_TRACKER_CHECKS_WORK_H
#define VGCL_TRACKER_CHECKS_WORK_H

#include "tracker/state/operation.h"

/* A touch, and the memory that it is in. */
struct item {
    struct touch touch; /* its extent is in the view's allocation, or else on the host */
    struct view *view;  /* a counted reference, or NULL */
    log_id cause;       /* the counter of a fault that would explain any conflict, or 0 */
    bool is_hosts;      /* the memory is given by a pointer that the host may use */
};

/* All the touches of one command, or of one call that frees memory. */
struct work {
    struct follower follower; /* the first member; used while the command is held back */
    bool changes_maps;
    size_t count;
    size_t room;
    struct item items[];
};

/* Free the result with work_free(). NULL if the operation names no memory, or if out of memory. */
struct work *work_of(const struct operation *operation);
void work_free(struct work *work);

/* Counts an enqueued command as a writer of each allocation it may write. Call after work_of(). */
void work_count_writers(const struct operation *operation);

/* Notes that commands have run outside the model, so any allocation may have unknown writers. */
void work_note_unseen_writers(void);

/*
 * Returns the history that the item belongs to. A buffer that lies in the program's memory shares
 * that memory's history; `*shift` is what to add to the buffer's offsets, and is otherwise 0.
 */
struct history **item_history(const struct item *item, uint64_t *shift);

/* The item's touch, moved by `shift`. If `shift` is not 0, the result is stored in `*moved`. */
const struct touch *item_shifted(const struct item *item, uint64_t shift, struct touch *moved);

struct history *work_host_history(void);
void work_reset(void);

#endif
