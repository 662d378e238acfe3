/* SPDX-License-Identifier: MIT */
#include "tracker/log/thread.h"

#include "tracker/base/lock.h"

#include <pthread.h>

static pthread_key_t ending;
static bool has_key;
static log_id first_idle;

static PER_THREAD log_id own_id;
static PER_THREAD struct track_thread *own;
static PER_THREAD struct track_thread unlogged;

static void on_thread_end(void *unused)
{
    (void)unused;
    main_lock();
    if (own_id) {
        *own = (struct track_thread){.next_idle = first_idle};
        first_idle = own_id;
    }
    own_id = 0;
    own = NULL;
    main_unlock();
}

/* Made early, because glibc allocates memory for all but the first few keys. */
__attribute__((constructor)) static void make_key(void)
{
    has_key = pthread_key_create(&ending, on_thread_end) == 0;
}

static void take_entry(void)
{
    main_lock();
    own_id = first_idle ? first_idle
                        : log_append(TRACK_THREAD, &(struct track_thread){0}, sizeof unlogged);
    own = own_id ? log_content(own_id) : &unlogged;
    first_idle = own->next_idle;
    if (has_key)
        pthread_setspecific(ending, &ending);
    main_unlock();
}

log_id *thread_open_call(void)
{
    if (!own)
        take_entry();
    return &own->open_call;
}

void thread_forget(void)
{
    first_idle = own_id = 0;
    own = NULL;
}
