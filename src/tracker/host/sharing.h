/* SPDX-License-Identifier: MIT */
/*
 * The host memory that a device may write to without a transfer, so that a change in it is no
 * proof against the program. Nothing is ever taken out. Callers hold the lock of in_flight.c.
 */
#ifndef VGCL_TRACKER_HOST_SHARING_H
#define VGCL_TRACKER_HOST_SHARING_H

#include "tracker/host/range.h"

/* A size of 0 stands for all memory. */
void sharing_add(uintptr_t start, size_t size);
bool sharing_overlaps(struct range range);

static inline bool is_shared_memory(enum object_type type)
{
    return type == TYPE_SVM || type == TYPE_ARM_SVM || type == TYPE_USM;
}

#endif
