/* SPDX-License-Identifier: MIT */
/* Predicts whether a launch's sizes will be refused, as programs find them by trial and error. */
#ifndef VGCL_TRACKER_CHANGE_GUARD_SHAPE_H
#define VGCL_TRACKER_CHANGE_GUARD_SHAPE_H

#include "tracker/opencl/driver.h"

/* Whether some driver would refuse the launch for its dimensions or its work-group size. */
bool shape_is_doubtful(const struct request *request);

#endif
