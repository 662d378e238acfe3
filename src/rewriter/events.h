/* SPDX-License-Identifier: MIT */
/*
 * Works out which asynchronous copies a wait completes. An event_t is opaque to a kernel, so each
 * copy gets a small number, its *channel*, from the variable that holds its event. Channel 0 is for
 * events that cannot be tracked, and every wait completes that channel.
 */
#ifndef VGCL_REWRITER_EVENTS_H
#define VGCL_REWRITER_EVENTS_H

#include "rewriter/program.h"

bool is_async_copy(const struct node *node);
unsigned channel_of_copy(const struct function *function, const struct node *call);

/* Returns a mask of the channels that this call of wait_group_events() may complete. */
unsigned channels_of_wait(const struct function *function, const struct node *call);

#endif
