/* SPDX-License-Identifier: MIT */
#include "tracker/change/owed.h"

#include "tracker/base/mode.h"
#include "tracker/change/schedule.h"
#include "tracker/state/objects.h"
#include "tracker/state/store.h"

#include <stdlib.h>
#include <time.h>

/* The tracker gives up once no callback has returned for this many naps. */
#define NAP_NANOSECONDS 1000000
#define NATIVE_NAPS 200
#define SHADOWED_NAPS 2000

static struct list all_owed;
static unsigned paid;

void owed_add(struct owed_callback *owed)
{
    list_append(&all_owed, &owed->link);
}

void owed_remove(struct owed_callback *owed)
{
    list_remove(&owed->link);
    __atomic_store_n(&paid, paid + 1, __ATOMIC_RELAXED);
}

/* Moves the callbacks that it skips to the back, so that each search starts where the last ended.
 */
static struct owed_callback *find_due(void)
{
    const struct link *last = all_owed.last;

    for (struct link *link = NULL; link != last;) {
        struct owed_callback *owed =
            CONTAINER_OF(link = all_owed.first, struct owed_callback, link);
        if (!owed->was_awaited && owed->is_due(owed))
            return owed;
        list_remove(link);
        list_append(&all_owed, link);
    }
    return NULL;
}

static bool any_is_due(void)
{
    if (!store_lock_unlogged())
        return false;
    bool is_due = find_due() != NULL;
    store_unlock();
    return is_due;
}

static void give_up(void)
{
    if (!store_lock_unlogged())
        return;
    for (struct owed_callback *owed; (owed = find_due());)
        owed->was_awaited = true;
    store_unlock();
}

static void await_due(void)
{
    unsigned seen = 0;

    for (unsigned naps = 0; any_is_due(); naps++) {
        unsigned latest = __atomic_load_n(&paid, __ATOMIC_RELAXED);
        if (latest != seen)
            naps = 0;
        seen = latest;
        if (naps == (mode.shadowed ? SHADOWED_NAPS : NATIVE_NAPS))
            give_up();
        nanosleep(&(struct timespec){0, NAP_NANOSECONDS}, NULL);
    }
}

/*
 * Runs the due callbacks that can be claimed, as the driver would have without the slowdown.
 * Running a callback may make others due.
 */
static void collect_all(void)
{
    if (!store_lock_unlogged())
        return;
    for (struct link *link = all_owed.first; link; link = link->next)
        CONTAINER_OF(link, struct owed_callback, link)->was_awaited = false;
    for (struct owed_callback *owed; (owed = find_due());) {
        owed->was_awaited = true;
        if (!owed->claim(owed))
            continue;
        owed_remove(owed);
        store_unlock();
        owed->call(owed);
        if (!store_lock_unlogged())
            return;
    }
    store_unlock();
}

static void on_exit_of_process(void)
{
    /* The driver may be holding its locks, if a callback or a signal handler called exit(). */
    if (call_is_open() || !mode.attached)
        return;
    await_due();
    if (mode.shadowed)
        collect_all();
}

void owed_watch_exit(void)
{
    static bool is_watched;

    /* By now the driver has its own exit handlers, which will run after this one. */
    if (!__atomic_exchange_n(&is_watched, true, __ATOMIC_RELAXED))
        atexit(on_exit_of_process);
}

void owed_reset(void)
{
    all_owed = (struct list){0};
}

/* Waits at a context's last release, as callbacks may need what the program frees next. */
static void begin(struct call *call)
{
    if (!objects_describe((struct handle){TYPE_CONTEXT, (uintptr_t)call->arguments[0]}).alive &&
        !schedule_is_in_callback())
        await_due();
}

static bool wants(enum entry_id id)
{
    return mode.shadowed && entry_released_type(id) == TYPE_CONTEXT;
}

const struct stage owed_stage = {.roles = ROLE_BIT(ROLE_RELEASED), .wants = wants, .begin = begin};
