/* SPDX-License-Identifier: MIT */
/*
 * Writes to a buffer's margins that no inspected launch made. Where the buffer's memory is the
 * guard's own, a map gives the program that very memory, so the host can write past its ends.
 * These take the store's lock, and do nothing to any other buffer.
 */
#ifndef VGCL_TRACKER_CHANGE_GUARD_HOST_WRITES_H
#define VGCL_TRACKER_CHANGE_GUARD_HOST_WRITES_H

#include "tracker/change/guard/buffer.h"

/* The call from this stack maps the buffer. */
void host_writes_expect(struct buffer *buffer, log_id stack);

/* No later change is the host's: the last map has ended, or a launch goes uninspected. */
void host_writes_exempt(struct buffer *buffer);

/* At an unmap or a release: reports and mends what has changed since a map. */
void host_writes_check(struct buffer *buffer);

/* The same before a launch, which also must not be blamed for what anything else wrote. */
void host_writes_check_before_launch(struct buffer *buffer);

#endif
