/* SPDX-License-Identifier: MIT */
/* Which pool of device memory a context draws on. Contexts with the same devices share one. */
#ifndef VGCL_TRACKER_OPENCL_POOLS_H
#define VGCL_TRACKER_OPENCL_POOLS_H

#include "tracker/ledger_format.h"
#include "tracker/log/log.h"
#include "tracker/opencl/call.h"

/*
 * Finds or creates the pool of a context that the call has created or used, and remembers it for
 * pool_of_context(). Returns the log's TRACK_POOL entry, or 0 if the log is full.
 */
log_id pool_learn(const struct call *call, uintptr_t context);

/* The pool that pool_learn() last found for this handle, or 0. The handle need not be valid. */
log_id pool_of_context(uintptr_t context);

/* Whether the context is alive, and has the kind of SVM that these flags ask for. */
bool pool_has_shared_memory(const struct loader *loader, uintptr_t context, uint64_t flags);

#endif
