/* SPDX-License-Identifier: MIT */
/*
 * In a process whose only queue is in-order, no two commands can conflict. So while nothing is
 * mapped, shared or held back, a plain native run leaves that queue's commands out of the model.
 * Modelling a command costs as much as a CPU driver spends on a small transfer.
 *
 * The first commands are always modelled, as a program may create its queues one by one. If another
 * queue appears later, while skipped commands may be unfinished, that counts as a miss.
 */
#ifndef VGCL_TRACKER_CORE_SOLE_QUEUE_H
#define VGCL_TRACKER_CORE_SOLE_QUEUE_H

#include "tracker/opencl/call.h"

/* Whether the call need not be decoded. This needs no lock. */
bool sole_queue_skips(const struct call *call);

/* Call these with the store's lock, before and after each call that is decoded. */
void sole_queue_begin(struct call *call);
void sole_queue_end(const struct call *call);

void sole_queue_reset(void);

#endif
