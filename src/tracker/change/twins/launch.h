/* SPDX-License-Identifier: MIT */
/* Prepares a twin (the rewritten kernel) to run in place of the kernel that a call launches. */
#ifndef VGCL_TRACKER_CHANGE_TWINS_LAUNCH_H
#define VGCL_TRACKER_CHANGE_TWINS_LAUNCH_H

#include "tracker/change/twins/report.h"

struct checked_launch {
    struct twin twin;
    struct report *report; /* the caller's to free */
    log_id obstacle;       /* why the program's own kernel has to run after all */
};

/*
 * If checked_launch_begin() succeeds, checked_launch_end() must follow. If it fails, it returns
 * false and sets only `obstacle`.
 */
bool checked_launch_begin(struct checked_launch *launch, const struct request *request);
void checked_launch_end(struct checked_launch *launch, const struct call *call, cl_int status);

/* Logs a miss for a kernel that ran unchecked, without its twin. */
void checked_launch_count_miss(const struct call *call, log_id kernel, log_id obstacle);

#endif
