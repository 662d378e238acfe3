/* SPDX-License-Identifier: MIT */
/* The host memory that a call reads or writes. */
#ifndef VGCL_TRACKER_HOST_RANGE_H
#define VGCL_TRACKER_HOST_RANGE_H

#include "tracker/api/call.h"
#include "tracker/host/shadow.h"

struct range {
    uintptr_t start;
    size_t size;       /* up to the last byte, with any gaps between rows; 0 if there is none */
    size_t contiguous; /* up to the first gap */
};

/*
 * For ROLE_HOST_SOURCE or ROLE_HOST_DESTINATION of a call that has succeeded, so that its sizes and
 * handles can be trusted. It may ask the driver.
 */
struct range range_of(const struct call *call, enum role role);

/* A range that covers the true one, for a call that has only begun. */
struct range range_at_most(const struct call *call, enum role role);

#endif
