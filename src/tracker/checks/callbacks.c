/* SPDX-License-Identifier: MIT */
/*
 * Callbacks that are given a handle. It is valid for as long as they run, and clLinkProgram's is
 * new: the callback may get it, and even release it, before the call has returned it.
 */
#include "tracker/api/process.h"
#include "tracker/base/lock.h"
#include "tracker/base/memory.h"
#include "tracker/checks/check.h"
#include "tracker/checks/late_releases.h"
#include "tracker/checks/objects.h"
#include "tracker/guard/guard.h"
#include "tracker/host/in_flight.h"

#include <errno.h>

enum creation { NOT_CREATING, TO_CREATE, BY_CALLBACK, BY_CALL };

struct callback {
    any_function function;
    uintptr_t data;
    uintptr_t disguise; /* flips `data` once the driver has no more use for it */
    unsigned forks;
    bool awaited;
    struct callback *next_idle;

    /* For a link, under the main lock. */
    enum creation creation;
    log_id stack;
    uintptr_t program; /* flipped */
};

/* Only an event's record is reused, as drivers call some others once for each device. */
static struct quick_lock idle_lock;
static struct callback *first_idle;

static struct callback *take_record(void)
{
    struct callback *callback = NULL;

    if (quick_lock(&idle_lock)) {
        callback = first_idle;
        first_idle = callback ? callback->next_idle : NULL;
        quick_unlock(&idle_lock);
    }
    if (!callback) {
        main_lock();
        callback = memory_keep(sizeof *callback);
        main_unlock();
    }
    return callback;
}

static void give_back(struct callback *callback)
{
    callback->data = 0;
    if (quick_lock(&idle_lock)) {
        callback->next_idle = first_idle;
        first_idle = callback;
        quick_unlock(&idle_lock);
    }
}

void callbacks_after_fork(void)
{
    idle_lock = (struct quick_lock){0};
    first_idle = NULL;
}

/* These two return at once in a forked child, which does not know the object. */
static void enter(unsigned forks, struct handle handle, struct call *suspended)
{
    int drivers_errno = errno;

    if (forks == process.forks) {
        objects_enter_callback(handle);
        call_suspend(suspended);
    }
    errno = drivers_errno;
}

static void leave(unsigned forks, struct handle handle, const struct call *suspended)
{
    if (forks == process.forks) {
        call_resume(suspended);
        objects_leave_callback(handle);
    }
}

static void on_event(uintptr_t event, int32_t status, struct callback *record)
{
    struct callback callback = *record;
    struct handle handle = {TYPE_EVENT, event};
    struct call suspended;

    give_back(record);
    if (callback.forks == process.forks)
        in_flight_learn_status(event, status);
    enter(callback.forks, handle, &suspended);
    if (process.guard && status == 0)
        guard_note_complete(event);
    ((void (*)(uintptr_t, int32_t, uintptr_t))callback.function)(event, status, callback.data);
    leave(callback.forks, handle, &suspended);
    if (callback.awaited)
        late_releases_note_return();
}

static void on_program(uintptr_t program, struct callback *callback)
{
    struct handle handle = {TYPE_PROGRAM, program};
    struct call suspended;

    main_lock();
    uintptr_t data = callback->data ^ callback->disguise;
    callback->disguise = UINTPTR_MAX;
    callback->data = ~data;
    bool creates = callback->creation == TO_CREATE && program && callback->forks == process.forks;
    if (creates) {
        callback->creation = BY_CALLBACK;
        callback->program = ~program;
    }
    main_unlock();

    if (creates)
        objects_create(handle, 0, callback->stack);
    enter(callback->forks, handle, &suspended);
    ((void (*)(uintptr_t, uintptr_t))callback->function)(program, data);
    leave(callback->forks, handle, &suspended);
}

static void begin(struct call *call)
{
    unsigned position = call_position(call, ROLE_CALLBACK);
    enum object_type type = call->entry->parameters[position].type;
    uint64_t *arguments = &call->arguments[position];

    call->awaits_callback = false;
    if (!arguments[0] || type == TYPE_NONE)
        return;
    call->awaits_callback =
        type == TYPE_EVENT && late_releases_await_event(call, (uintptr_t)arguments[0]);
    call->callback = take_record();
    if (!call->callback) {
        log_flag(TRACK_OVERFLOWED);
        return;
    }
    *call->callback = (struct callback){
        .function = (any_function)as_pointer(arguments[0]),
        .data = (uintptr_t)arguments[1],
        .forks = process.forks,
        .awaited = call->awaits_callback,
        .creation = call->entry->result.role == ROLE_NEW ? TO_CREATE : NOT_CREATING,
        .stack = call->stack,
    };
    arguments[0] = type == TYPE_EVENT ? (uintptr_t)on_event : (uintptr_t)on_program;
    arguments[1] = (uintptr_t)call->callback;
}

bool callbacks_have_created(struct call *call)
{
    main_lock();
    bool by_callback = call->callback->creation == BY_CALLBACK;
    if (!by_callback)
        call->callback->creation = BY_CALL;
    main_unlock();
    return by_callback;
}

static void commit(struct call *call)
{
    if (call->awaits_callback && call->callback)
        late_releases_await_return();
}

static void undo(struct call *call)
{
    if (!call->callback)
        return;
    if (call->entry->parameters[call_position(call, ROLE_CALLBACK)].type == TYPE_EVENT)
        give_back(call->callback);
    else if (call->entry->result.role == ROLE_NEW && callbacks_have_created(call))
        objects_undo_create((struct handle){TYPE_PROGRAM, ~call->callback->program});
}

const struct stage callbacks_stage = {
    .roles = ROLE_BIT(ROLE_CALLBACK),
    .begin = begin,
    .commit = commit,
    .abort = undo,
};
