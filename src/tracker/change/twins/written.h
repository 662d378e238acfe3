/* SPDX-License-Identifier: MIT */
/*
 * The unwritten check's shadow of an allocation: a device buffer with a byte for each of the
 * allocation's bytes, set to 1 once that byte is written. An allocation has a shadow only from the
 * first kernel or copy that finds it partly unwritten, until it is known to be wholly written. At
 * other times the ranges in struct allocation say what is written.
 *
 * These functions take the store's lock themselves, unless they say otherwise.
 */
#ifndef VGCL_TRACKER_CHANGE_TWINS_WRITTEN_H
#define VGCL_TRACKER_CHANGE_TWINS_WRITTEN_H

#include "tracker/opencl/driver.h"

struct written {
    struct link link; /* the first member */
    uintptr_t flipped_buffer;
    uint64_t size;
    uint64_t launches;  /* the number of launches that have used it */
    uint64_t next_look; /* the value of `launches` at which to see whether all is written */
    uint64_t erasures;  /* the number of commands that may have made bytes unwritten again */

    /* For written.c. */
    const struct loader *loader;
    struct view *root; /* the allocation's root view; NULL once the shadow is retired */
    unsigned holders;
};

/* Returns a new reference to the shadow of the view's allocation, or NULL if it has none. */
struct written *written_find(const struct view *view);

/*
 * Likewise, but creates the shadow if need be, on the device of the request's queue. A new shadow's
 * initial bytes go to `*content`, unless `content` is NULL. On failure, returns NULL, counts the
 * whole allocation as written, and logs a miss.
 */
struct written *written_get(const struct request *request, struct view *view,
                            struct snapshot *content);

/* Accepts NULL. */
void written_drop(struct written *written);

/*
 * Detaches the shadow from its allocation, which counts as wholly written from now on. The caller
 * holds the store's lock, and a reference to the shadow.
 */
void written_retire(struct written *written);

/*
 * Counts the view's allocation as wholly written, and retires any shadow. Returns whether that
 * changed anything.
 */
bool written_give_up(struct view *view);

/* Likewise for every allocation, or every shared block. Logs one miss if that changed anything. */
void written_give_up_all(const struct call *call, bool only_blocks, const char *reason);

void written_count_miss(const struct call *call, const char *reason);

/*
 * Call after each OpenCL call. Retires the shadows of the allocations that the call has freed, or
 * of a shared block in which it has created a buffer.
 */
void written_after(const struct call *call);

void written_reset(void);

#endif
