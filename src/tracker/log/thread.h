/* SPDX-License-Identifier: MIT */
/* Each thread's entry in the log, which shows the call that it was in if the process dies. */
#ifndef VGCL_TRACKER_LOG_THREAD_H
#define VGCL_TRACKER_LOG_THREAD_H

#include "tracker/log/log.h"

/* Where this thread keeps the stack of its open call. Never NULL. */
log_id *thread_open_call(void);

/* In a forked child. */
void thread_forget(void);

#endif
