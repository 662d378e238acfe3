/* SPDX-License-Identifier: MIT */
#include "tracker/stack/thread.h"

#include "tracker/base/lock.h"
#include "tracker/base/memory.h"

#include <pthread.h>

PER_THREAD struct thread *own_thread;

static pthread_key_t ending;
static bool has_key;
static struct thread *first_idle;

static void on_thread_end(void *unused)
{
    (void)unused;
    main_lock();
    if (own_thread) {
        *own_thread->open_call = 0;
        own_thread->recent.in_use = false;
        own_thread->next_idle = first_idle;
        first_idle = own_thread;
    }
    own_thread = NULL;
    main_unlock();
}

/* Made early, because glibc allocates memory for all but the first few keys. */
__attribute__((constructor)) static void make_key(void)
{
    has_key = pthread_key_create(&ending, on_thread_end) == 0;
}

static struct thread *new_thread(void)
{
    static log_id unlogged;
    struct thread *thread = memory_map(sizeof *thread);
    log_id id = log_append(TRACK_THREAD, &(struct track_thread){0}, sizeof(struct track_thread));

    if (thread)
        thread->open_call = id ? &((struct track_thread *)log_content(id))->open_call : &unlogged;
    else
        log_flag(TRACK_OVERFLOWED);
    return thread;
}

struct thread *thread_adopt(void)
{
    main_lock();
    own_thread = first_idle ? first_idle : new_thread();
    first_idle = own_thread ? own_thread->next_idle : NULL;
    if (has_key)
        pthread_setspecific(ending, &ending);
    main_unlock();
    return own_thread;
}

void thread_forget(void)
{
    first_idle = own_thread = NULL;
}
