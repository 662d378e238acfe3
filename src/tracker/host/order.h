/* SPDX-License-Identifier: MIT */
/*
 * Which pending watches come before each event and each queue's next command. What the program
 * learns of one command it thereby learns of those. Callers hold the lock of in_flight.c.
 */
#ifndef VGCL_TRACKER_HOST_ORDER_H
#define VGCL_TRACKER_HOST_ORDER_H

#include "tracker/host/pending.h"

/*
 * Notes a command that has been enqueued, with the watches that are its own. If it blocks, what
 * came before it is complete.
 */
void order_add_command(const struct call *call, const struct pending_set *own, bool out_of_order);

/* The program has learnt that the event has this status, or that the queue is empty. */
void order_learn_status(uintptr_t event, int32_t status);
void order_learn_finished(uintptr_t queue);

/* Call this first. In a forked child it lets go of all that is known, without looking at it. */
void order_reset(void);

#endif
