/* SPDX-License-Identifier: MIT */
/* Gives a twin's launch the shadows that the unwritten and race checks need. */
#ifndef VGCL_TRACKER_CHANGE_TWINS_SHADOWS_H
#define VGCL_TRACKER_CHANGE_TWINS_SHADOWS_H

#include "tracker/change/twins/report.h"

struct waits;

/* Fills in the report's plan, arena and arguments' shadows. Returns whether there was room. */
bool shadows_plan(struct report *report, const struct request *request,
                  const struct rewrite_kernel *kernel);

/* Enqueues what has to come before the launch. Returns whether the launch can be made. */
bool shadows_prepare(struct report *report, struct waits *waits);

/* Frees the arena for other launches. `end` is the last event of the launch's inspection. */
void shadows_launched(struct report *report, uintptr_t queue, uintptr_t end);

/*
 * Retires the shadows of buffers that turned out to be wholly written. Call with the store's lock,
 * once the launch has succeeded.
 */
void shadows_settle(struct report *report);

void shadows_free(struct report *report);

#endif
