/* SPDX-License-Identifier: MIT */
/*
 * The host memory that commands may still use, for all that the program knows. Callers hold the
 * lock of in_flight.c.
 */
#ifndef VGCL_TRACKER_HOST_PENDING_H
#define VGCL_TRACKER_HOST_PENDING_H

#include "tracker/host/watch.h"

#define MOST_PENDING 256

/* Some pending watches. Their places are reused, so a set also says when it was made. */
struct pending_set {
    uint64_t places[MOST_PENDING / 64];
    uint64_t as_of;
};

bool pending_any(void);

/* Begins a watch of the range, and adds it to `set` unless NULL. */
void pending_add(enum watch_kind kind, struct range range, const struct call *call, log_id created,
                 struct pending_set *set);

void pending_unite(struct pending_set *set, const struct pending_set *other);
bool pending_set_is_empty(const struct pending_set *set);

/* The program has learnt that these are over. */
void pending_complete(const struct pending_set *set);
void pending_complete_kind(enum watch_kind kind);

/* Stops watching what overlaps the range. It stays pending, as a command may still write to it. */
void pending_stop_watching(uintptr_t start, size_t size);

/* At exit and in a forked child, where marks would hide pointers from the leak check. */
void pending_end_at_exit(void);
void pending_drop_all(void);

#endif
