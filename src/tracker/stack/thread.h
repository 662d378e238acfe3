/* SPDX-License-Identifier: MIT */
/* What the tracker keeps for each thread. That of a thread that has ended goes to a later one. */
#ifndef VGCL_TRACKER_STACK_THREAD_H
#define VGCL_TRACKER_STACK_THREAD_H

#include "tracker/log/log.h"
#include "tracker/stack/recent.h"

struct thread {
    log_id *open_call; /* in the log, where it shows the call that the process died in */
    struct thread *next_idle;
    struct recent_walks recent;
};

extern INTERNAL PER_THREAD struct thread *own_thread;

struct thread *thread_adopt(void);

/* NULL if there is no room, which the log then says. */
static inline struct thread *thread_self(void)
{
    return own_thread ? own_thread : thread_adopt();
}

/* In a forked child. */
void thread_forget(void);

#endif
