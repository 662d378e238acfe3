/* SPDX-License-Identifier: MIT */
/* The application's own references to each object. Callers hold the tracker's lock. */
#ifndef VGCL_TRACKER_OBJECTS_H
#define VGCL_TRACKER_OBJECTS_H

#include "tracker/log_format.h"

#include <stdbool.h>

struct handle {
    enum track_object_type type;
    uintptr_t value;
    uintptr_t parent; /* for a mapped region, its buffer */
};

/* Sites are offsets in the ledger. */
void objects_create(struct handle handle, uint64_t bytes, uint32_t site);
void objects_retain(struct handle handle, uint32_t site);
void objects_release(struct handle handle, uint32_t site);

/* Whether using the handle now is a fault that has not been noted yet, and how to note it. */
bool objects_is_stale(struct handle handle);
void objects_note_stale_use(struct handle handle, uint32_t site);

/* OpenCL has handed the handle out without a reference, or will, so it may outlive the last one. */
void objects_lend(struct handle handle);

/* In a forked child, which does not answer for what it inherited. */
void objects_forget(void);

#endif
