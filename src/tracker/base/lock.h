/* SPDX-License-Identifier: MIT */
/*
 * The tracker's locks. Programs call exit(), fork() and siglongjmp() from signal handlers, so no
 * lock here may rely on being released by code that a signal has interrupted.
 */
#ifndef VGCL_TRACKER_BASE_LOCK_H
#define VGCL_TRACKER_BASE_LOCK_H

#include "tracker/base/base.h"

/*
 * The main lock, for work that is done once for each new stack, library or thread. It is recursive.
 * Signals and cancellation are blocked while it is held, which costs two system calls.
 */
void main_lock(void);
void main_unlock(void);
void main_lock_after_fork(void);

/* A spin lock with a time limit, for work that every call does. Zero it to initialise. */
struct quick_lock {
    const void *holder;
    bool abandoned;
    unsigned heartbeat;
};

bool quick_lock_wait(struct quick_lock *lock);

extern INTERNAL PER_THREAD char quick_lock_identity;

static inline bool quick_lock_try(struct quick_lock *lock)
{
    const void *nobody = NULL;
    return __atomic_compare_exchange_n(&lock->holder, &nobody, &quick_lock_identity, false,
                                       __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

/*
 * Returns false, without the lock, if this thread already holds it (as when a signal handler has
 * interrupted the holder), or if another thread has held it for seconds.
 */
static inline bool quick_lock(struct quick_lock *lock)
{
    return quick_lock_try(lock) || quick_lock_wait(lock);
}

/* The holder calls this during long work, to restart the time limit of waiting threads. */
static inline void quick_lock_keep_alive(struct quick_lock *lock)
{
    __atomic_store_n(&lock->heartbeat, lock->heartbeat + 1, __ATOMIC_RELAXED);
}

static inline void quick_unlock(struct quick_lock *lock)
{
    quick_lock_keep_alive(lock);
    __atomic_store_n(&lock->abandoned, false, __ATOMIC_RELAXED);
    __atomic_store_n(&lock->holder, NULL, __ATOMIC_RELEASE);
}

#endif
