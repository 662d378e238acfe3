/* SPDX-License-Identifier: MIT */
/* Logs which file a library came from, so that vgcl never takes symbols from a different file. */
#ifndef VGCL_TRACKER_STACK_MODULE_H
#define VGCL_TRACKER_STACK_MODULE_H

#include "tracker/log/log.h"
#include "tracker/stack/library.h"

/* The library's entry in the log, or 0. The caller holds the main lock. */
log_id module_of(const struct library *library);

#endif
