/* SPDX-License-Identifier: MIT */
/*
 * A callback tells the program that commands are complete. The handle that it receives is valid for
 * as long as it runs. clLinkProgram's callback receives a new program, and may even release it,
 * before the call has returned that program.
 */
#include "tracker/change/callbacks.h"

#include "tracker/base/lock.h"
#include "tracker/base/memory.h"
#include "tracker/base/mode.h"
#include "tracker/change/guard/guard.h"
#include "tracker/change/late_releases.h"
#include "tracker/change/owed.h"
#include "tracker/change/schedule.h"
#include "tracker/checks/observer.h"
#include "tracker/opencl/driver.h"
#include "tracker/opencl/drivers.h"
#include "tracker/state/objects.h"
#include "tracker/state/store.h"

#include <CL/cl.h>
#include <errno.h>

enum creation { NOT_CREATING, TO_CREATE, BY_CALLBACK, BY_CALL };

struct callback {
    any_function function;
    uintptr_t data;
    unsigned forks;

    /* For an event callback or a destructor callback, which runs once. */
    struct owed_callback owed;
    enum object_type type;
    uintptr_t flipped_handle;
    uint32_t serial;
    struct command *command; /* of the event, or NULL */
    struct view *view;       /* of the memory object, or NULL */
    bool awaited;
    bool has_begun;

    /*
     * For a build callback, under the main lock. The record is never freed, as drivers may call
     * back once for each device.
     */
    uintptr_t disguise; /* XOR mask that hides `data` from leak checks after the first call */
    enum creation creation;
    log_id stack;
    uintptr_t program; /* flipped */
};

/* enter() and leave() do nothing in a forked child, which does not know the object. */
static void enter(unsigned forks, struct handle handle, struct call *suspended)
{
    int drivers_errno = errno;

    if (forks == mode.forks) {
        objects_enter_callback(handle);
        schedule_enter_callback();
        call_suspend(suspended);
    }
    errno = drivers_errno;
}

static void leave(unsigned forks, struct handle handle, const struct call *suspended)
{
    if (forks == mode.forks) {
        call_resume(suspended);
        schedule_leave_callback();
        objects_leave_callback(handle);
    }
}

/* ---- Events and destructors */

static void learn(const struct callback *callback, int32_t status)
{
    if (callback->command && status <= CL_COMPLETE)
        order_reach(callback->command, LEVEL_OVER);
    else if (callback->command && status == CL_RUNNING)
        order_learn_start(callback->command);
    else if (callback->view)
        view_learn_idle(callback->view);
    else if (callback->type == TYPE_CONTEXT)
        order_learn_everything();
    observers_settle();
}

/*
 * Updates the state with what the callback tells the program. Returns false if the tracker has
 * already run the callback in the driver's place.
 */
static bool begin_once(struct callback *callback, int32_t status)
{
    int drivers_errno = errno;
    bool is_first = true;

    if (callback->forks == mode.forks && store_lock()) {
        mode_set_quiet(true);
        is_first = !callback->has_begun;
        callback->has_begun = true;
        learn(callback, status);
        mode_set_quiet(false);
        store_unlock();
    }
    errno = drivers_errno;
    return is_first;
}

static void discard(struct callback *callback)
{
    if (callback->forks != mode.forks || !store_lock())
        return;
    owed_remove(&callback->owed);
    command_drop(callback->command);
    view_drop(callback->view);
    callback->data = 0;
    store_free(callback, sizeof *callback);
    store_unlock();
}

static void on_event(uintptr_t event, int32_t status, struct callback *callback)
{
    struct handle handle = {TYPE_EVENT, event};
    struct call suspended;
    bool awaited = callback->awaited;

    begin_once(callback, status);
    enter(callback->forks, handle, &suspended);
    if (mode.is_guarded && status == CL_COMPLETE)
        guard_note_complete(event);
    ((void (*)(uintptr_t, int32_t, uintptr_t))callback->function)(event, status, callback->data);
    leave(callback->forks, handle, &suspended);
    discard(callback);
    if (awaited)
        late_releases_note_return();
}

/*
 * Whether the driver would drop a callback that is set now. The tracker's own waits make events
 * complete sooner than the program expects, so the tracker must then run the callback.
 */
static bool is_too_late(const struct call *call)
{
    struct handle event = {TYPE_EVENT, (uintptr_t)call->arguments[0]};

    return drivers_drop_late_callbacks() && objects_describe(event).alive &&
           driver_status(&call->binding->loader, event.value) <= CL_COMPLETE;
}

/* The driver gets this function instead, and still checks the call's other arguments. */
static void on_nothing(uintptr_t event, int32_t status, struct callback *callback)
{
    (void)event;
    (void)status;
    (void)callback;
}

static void run_in_drivers_place(const struct call *call)
{
    uintptr_t event = (uintptr_t)call->arguments[0];
    int32_t status = driver_status(&call->binding->loader, event);

    mode_set_quiet(false);
    on_event(event, status, call->callback);
    mode_set_quiet(true);
}

/* The object is destroyed, so its handle does not count as valid during the callback. */
static void call_destructor(uintptr_t object, const struct callback *callback)
{
    struct call suspended;

    enter(callback->forks, (struct handle){0}, &suspended);
    ((void (*)(uintptr_t, uintptr_t))callback->function)(object, callback->data);
    leave(callback->forks, (struct handle){0}, &suspended);
}

static void on_destruction(uintptr_t object, struct callback *callback)
{
    if (!begin_once(callback, CL_COMPLETE))
        return;
    call_destructor(object, callback);
    discard(callback);
}

static bool is_due(const struct owed_callback *owed)
{
    const struct callback *callback = CONTAINER_OF(owed, struct callback, owed);

    /* An event without a command is a user event. If nothing may stall, all of those are set. */
    if (callback->type == TYPE_EVENT)
        return callback->has_begun || mode.is_lean ||
               (callback->command ? callback->command->progress >= COMMAND_FINISHED
                                  : !order_may_stall());
    if (callback->view)
        return !callback->view->references;
    struct object_facts facts =
        objects_describe((struct handle){callback->type, ~callback->flipped_handle});
    return callback->type != TYPE_CONTEXT && (!facts.alive || facts.serial != callback->serial);
}

/* The record is never freed after this, since the driver may still call on_destruction(). */
static bool claim(struct owed_callback *owed)
{
    struct callback *callback = CONTAINER_OF(owed, struct callback, owed);

    if (callback->has_begun || !callback->view || !view_is_idle(callback->view))
        return false;
    callback->has_begun = true;
    mode_set_quiet(true);
    learn(callback, CL_COMPLETE);
    mode_set_quiet(false);
    return true;
}

static void call_claimed(struct owed_callback *owed)
{
    struct callback *callback = CONTAINER_OF(owed, struct callback, owed);

    call_destructor(~callback->flipped_handle, callback);
    callback->data = 0;
}

static struct callback *new_single(const struct call *call, struct callback model)
{
    struct handle handle = {call->entry->parameters[0].type, (uintptr_t)call->arguments[0]};

    model.owed = (struct owed_callback){.is_due = is_due, .claim = claim, .call = call_claimed};
    model.type = handle.type;
    model.flipped_handle = ~handle.value;
    model.serial = objects_describe(handle).serial;
    if (!store_lock())
        return NULL;
    struct callback *callback = store_new(sizeof *callback);
    if (callback) {
        *callback = model;
        if (handle.type == TYPE_EVENT)
            callback->command = command_hold(order_command_of(handle.value));
        else if (handle.type == TYPE_MEM)
            callback->view = view_hold(memory_find(handle.value));
        owed_add(&callback->owed);
    }
    store_unlock();
    return callback;
}

/* ---- Builds */

static void on_program(uintptr_t program, struct callback *callback)
{
    struct handle handle = {TYPE_PROGRAM, program};
    struct call suspended;

    main_lock();
    uintptr_t data = callback->data ^ callback->disguise;
    callback->disguise = UINTPTR_MAX;
    callback->data = ~data;
    bool creates = callback->creation == TO_CREATE && program && callback->forks == mode.forks;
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

static struct callback *new_for_build(const struct call *call, struct callback model)
{
    model.creation = call->entry->result.role == ROLE_NEW ? TO_CREATE : NOT_CREATING;
    model.stack = call->stack;
    main_lock();
    struct callback *callback = memory_keep(sizeof *callback);
    main_unlock();
    if (callback)
        *callback = model;
    else
        log_flag(TRACK_OVERFLOWED);
    return callback;
}

/* Whether the callback has already received and counted the object that the call creates. */
static bool has_created(struct callback *callback)
{
    main_lock();
    bool by_callback = callback->creation == BY_CALLBACK;
    if (!by_callback)
        callback->creation = BY_CALL;
    main_unlock();
    return by_callback;
}

/* ---- The stage */

static enum object_type type_given(const struct call *call)
{
    return call->entry->parameters[call_position(call, ROLE_CALLBACK)].type;
}

static void begin(struct call *call)
{
    uint64_t *arguments = &call->arguments[call_position(call, ROLE_CALLBACK)];
    enum object_type type = type_given(call);

    call->awaits_callback = false;
    if (!arguments[0] || (type == TYPE_NONE && !call_has_trait(call, TRAIT_DESTRUCTOR)))
        return;
    call->awaits_callback =
        type == TYPE_EVENT && late_releases_await_event(call, (uintptr_t)arguments[0]);
    struct callback model = {.function = (any_function)as_pointer(arguments[0]),
                             .data = (uintptr_t)arguments[1],
                             .forks = mode.forks,
                             .awaited = call->awaits_callback};
    call->callback = type == TYPE_PROGRAM ? new_for_build(call, model) : new_single(call, model);
    if (!call->callback)
        return;
    call->runs_callback = type == TYPE_EVENT && is_too_late(call);
    arguments[0] = call->runs_callback    ? (uintptr_t)on_nothing
                   : type == TYPE_PROGRAM ? (uintptr_t)on_program
                   : type == TYPE_EVENT   ? (uintptr_t)on_event
                                          : (uintptr_t)on_destruction;
    arguments[1] = (uintptr_t)call->callback;
}

static void commit(struct call *call)
{
    if (!call->callback)
        return;
    if (call->runs_callback)
        run_in_drivers_place(call);
    if (call->awaits_callback)
        late_releases_await_return();
    if (call->entry->result.role == ROLE_NEW)
        call->is_counted = has_created(call->callback);
    else if (type_given(call) != TYPE_PROGRAM)
        owed_watch_exit();
}

static void undo(struct call *call)
{
    if (!call->callback)
        return;
    if (type_given(call) != TYPE_PROGRAM)
        discard(call->callback);
    else if (call->entry->result.role == ROLE_NEW && has_created(call->callback))
        objects_undo_create((struct handle){TYPE_PROGRAM, ~call->callback->program});
}

const struct stage callbacks_stage = {
    .roles = ROLE_BIT(ROLE_CALLBACK),
    .begin = begin,
    .commit = commit,
    .abort = undo,
};
