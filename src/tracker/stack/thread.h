/* SPDX-License-Identifier: MIT */
/* The tracker's record of each thread. When a thread ends, its record is reused for a later one. */
#ifndef VGCL_TRACKER_STACK_THREAD_H
#define VGCL_TRACKER_STACK_THREAD_H

#include "tracker/log/log.h"
#include "tracker/stack/recent.h"

struct thread {
    log_id *open_call; /* points into the log, so that vgcl sees which call a process died in */
    struct thread *next_idle;
    struct recent_walks recent;
};

extern INTERNAL PER_THREAD struct thread *own_thread;

struct thread *thread_adopt(void);

/* This thread's record. If memory runs out, returns NULL and sets TRACK_OVERFLOWED. */
static inline struct thread *thread_self(void)
{
    return own_thread ? own_thread : thread_adopt();
}

/* Call in a forked child, since the records refer to the parent's log. */
void thread_forget(void);

#endif
