/* SPDX-License-Identifier: MIT */
/*
 * Which asynchronous copies a wait completes. A kernel cannot look into an event, so each copy gets
 * a *channel* from the variable that keeps its event. Channel 0 is for an event that cannot be
 * followed, and any wait completes that.
 */
#ifndef VGCL_REWRITER_EVENTS_H
#define VGCL_REWRITER_EVENTS_H

#include "rewriter/program.h"

unsigned channel_of_copy(const struct function *function, const struct node *call);

/* A bit for each channel that the call of wait_group_events() may complete. */
unsigned channels_of_wait(const struct function *function, const struct node *call);

#endif
