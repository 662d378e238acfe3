/* SPDX-License-Identifier: MIT */
/* Tells the log which file a library came from, so that vgcl takes names from no other. */
#ifndef VGCL_TRACKER_STACK_MODULE_H
#define VGCL_TRACKER_STACK_MODULE_H

#include "tracker/log/log.h"
#include "tracker/stack/library.h"

/* The library's entry in the log, or 0. The caller holds the main lock. */
log_id module_of(const struct library *library);

#endif
