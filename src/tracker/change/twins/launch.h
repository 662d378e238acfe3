/* SPDX-License-Identifier: MIT */
/* Gets a twin ready to run in the place of the kernel that a call launches. */
#ifndef VGCL_TRACKER_CHANGE_TWINS_LAUNCH_H
#define VGCL_TRACKER_CHANGE_TWINS_LAUNCH_H

#include "tracker/change/twins/report.h"

struct checked_launch {
    struct twin twin;
    struct report *report; /* the caller's to free */
    log_id obstacle;       /* why the program's own kernel has to run after all */
};

/* Returns false, having set only the obstacle, or else needs checked_launch_end(). */
bool checked_launch_begin(struct checked_launch *launch, const struct request *request);
void checked_launch_end(struct checked_launch *launch, const struct call *call, cl_int status);

/* For a kernel that has run as it is. */
void checked_launch_count_miss(const struct call *call, log_id kernel, log_id obstacle);

#endif
