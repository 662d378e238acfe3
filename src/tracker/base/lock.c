/* SPDX-License-Identifier: MIT */
#include "tracker/base/lock.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <time.h>

/* The time limit is counted in attempts, so that it does not run while the process is stopped. */
#define SPINS 100
#define YIELDS 20
#define NAPS 10000
#define NAP_NANOSECONDS 200000

PER_THREAD char quick_lock_identity;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static PER_THREAD unsigned nesting;
static sigset_t holders_signals;
static int holders_cancel_state;

void main_lock(void)
{
    /* The kernel kills a process that faults with the fault's signal blocked. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    sigset_t blocked;
    sigset_t before;
    int cancel_state;

    if (nesting) {
        nesting++;
        return;
    }
    sigfillset(&blocked);
    for (size_t i = 0; i < LENGTH(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&mutex);
    nesting = 1;
    holders_signals = before;
    holders_cancel_state = cancel_state;
}

void main_unlock(void)
{
    if (--nesting)
        return;
    sigset_t signals = holders_signals;
    int cancel_state = holders_cancel_state;

    pthread_mutex_unlock(&mutex);
    pthread_setcancelstate(cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
}

void main_lock_after_fork(void)
{
    pthread_mutex_init(&mutex, NULL);
}

static void nap(void)
{
    int cancel_state;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    nanosleep(&(struct timespec){0, NAP_NANOSECONDS}, NULL);
    pthread_setcancelstate(cancel_state, NULL);
}

bool quick_lock_wait(struct quick_lock *lock)
{
    unsigned heartbeat = 0;

    for (unsigned turn = 0; turn < SPINS + YIELDS + NAPS; turn++) {
        const void *holder = __atomic_load_n(&lock->holder, __ATOMIC_RELAXED);

        if (!holder && quick_lock_try(lock))
            return true;
        if (holder == &quick_lock_identity ||
            (holder && __atomic_load_n(&lock->abandoned, __ATOMIC_RELAXED)))
            return false;
        if (turn >= SPINS + YIELDS)
            nap();
        else if (turn >= SPINS)
            sched_yield();
        unsigned latest = __atomic_load_n(&lock->heartbeat, __ATOMIC_RELAXED);
        if (latest != heartbeat && turn > SPINS + YIELDS)
            turn = SPINS + YIELDS;
        heartbeat = latest;
    }
    __atomic_store_n(&lock->abandoned, true, __ATOMIC_RELAXED);
    return false;
}
