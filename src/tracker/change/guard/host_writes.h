/* SPDX-License-Identifier: MIT */
/*
 * Finds writes to a buffer's margins that no inspected launch made. Mapping a lent buffer (see
 * buffer.h) gives the program the guard's own memory, so the host can write past its ends. These
 * functions are for lent buffers only, and take the store's lock themselves if they need it.
 */
#ifndef VGCL_TRACKER_CHANGE_GUARD_HOST_WRITES_H
#define VGCL_TRACKER_CHANGE_GUARD_HOST_WRITES_H

#include "tracker/change/guard/buffer.h"

/* Notes that a call from `stack` maps the buffer, so later damage to the margins is the host's. */
void host_writes_expect(struct buffer *buffer, log_id stack);

/* Stops blaming the host for damage: the last map has ended, or a launch goes uninspected. */
void host_writes_exempt(struct buffer *buffer);

/* At an unmap or a release: reports any damage since a map, and poisons the margins again. */
void host_writes_check(struct buffer *buffer);

/* Likewise before a launch, even without a map, so that the launch is not blamed for old damage. */
void host_writes_check_before_launch(struct buffer *buffer);

#endif
