/* SPDX-License-Identifier: MIT */
/*
 * For the unwritten check: a buffer on the device with a byte for each of an allocation's, which is
 * 1 once that has been written. An allocation has one only from the first kernel or copy that meets
 * it partly unwritten, until it is known to be wholly written. Otherwise the state's ranges tell.
 * These functions take the store's lock themselves, unless they say otherwise.
 */
#ifndef VGCL_TRACKER_CHANGE_TWINS_WRITTEN_H
#define VGCL_TRACKER_CHANGE_TWINS_WRITTEN_H

#include "tracker/opencl/driver.h"

struct written {
    struct link link; /* the first member */
    uintptr_t flipped_buffer;
    uint64_t size;
    uint64_t launches;  /* that have had it */
    uint64_t next_look; /* the count of launches at which to see whether all is written */
    uint64_t erasures;  /* commands that may have made bytes unwritten again */

    /* For written.c. */
    const struct loader *loader;
    struct view *root; /* NULL once its allocation no longer has it */
    unsigned holders;
};

/* The view's, held; or NULL. */
struct written *written_find(const struct view *view);

/*
 * Likewise, but makes one for the request's command if need be. If it does, *content gets what it
 * starts with, unless that is NULL. On failure the allocation counts as written, and as a miss.
 */
struct written *written_get(const struct request *request, struct view *view,
                            struct snapshot *content);

/* Accepts NULL. */
void written_drop(struct written *written);

/* With the store's lock, by a holder: all of its allocation counts as written from now on. */
void written_retire(struct written *written);

/* The same for the view's allocation, which need not have one. Returns whether that is news. */
bool written_give_up(struct view *view);

/* Gives up on every allocation or every block, and counts a miss for each that this is news of. */
void written_give_up_all(const struct call *call, bool only_blocks, const char *reason);

void written_count_miss(const struct call *call, const char *reason);

/* After any call: lets go of those whose allocations it has ended. */
void written_after(const struct call *call);

void written_reset(void);

#endif
