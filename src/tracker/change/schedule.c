/* SPDX-License-Identifier: MIT */
#include "tracker/change/schedule.h"

#include "tracker/base/mode.h"
#include "tracker/checks/observer.h"
#include "tracker/opencl/driver.h"
#include "tracker/state/store.h"

#include <sched.h>
#include <time.h>

#define MILLISECONDS UINT64_C(1000000)

/* Enough for a driver to compile a kernel under Valgrind. */
#define PATIENCE (20000 * MILLISECONDS)

/* The timeout when the command may be waiting for this very thread. */
#define BRIEF_PATIENCE (250 * MILLISECONDS)

#define YIELDING_TIME (MILLISECONDS / 4)
#define LONGEST_NAP (2 * MILLISECONDS)
#define MOST_QUEUES 16

/* A command that the tracker will wait for, with a reference to its event. */
struct early_wait {
    struct follower follower; /* the first member */
    struct link link;
    const struct loader *loader;
    uintptr_t flipped_event;
    log_id stack;
};

/* Why a command may not finish. */
enum hindrance { LONG_WORK, STALL, RUNNING_CALLBACK, HINDRANCES };

/* The waits that timed out at one call stack. Each divides its hindrance's timeout by four. */
struct vain_waits {
    uint64_t key;
    unsigned counts[HINDRANCES];
};

/* One wait for a command. */
struct wait {
    uint64_t patience[HINDRANCES];
    enum hindrance hindrance; /* the expected hindrance; afterwards, the one that ended the wait */
};

/* Early waits that are no longer held back. The call that set their user event takes and runs them.
 */
static struct list ready;
static struct table vain_waits;
static unsigned flushing;
static unsigned callbacks_running;
static PER_THREAD unsigned own_callbacks;

void schedule_enter_callback(void)
{
    own_callbacks++;
    __atomic_fetch_add(&callbacks_running, 1, __ATOMIC_RELAXED);
}

void schedule_leave_callback(void)
{
    own_callbacks--;
    __atomic_fetch_sub(&callbacks_running, 1, __ATOMIC_RELAXED);
}

bool schedule_is_in_callback(void)
{
    return own_callbacks;
}

static uint64_t now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return track_nanoseconds(time);
}

static void pause_after(uint64_t waited)
{
    uint64_t nap = waited / 16 < LONGEST_NAP ? waited / 16 : LONGEST_NAP;

    if (waited < YIELDING_TIME)
        sched_yield();
    else
        nanosleep(&(struct timespec){0, (long)nap}, NULL);
}

/* Returns the event's last status. */
static cl_int poll_event(const struct early_wait *early, struct wait *wait)
{
    uint64_t start = now();
    uint64_t unhindered = 0; /* when no callback was last running */
    cl_int status;

    while ((status = driver_status(early->loader, ~early->flipped_event)) > CL_COMPLETE) {
        uint64_t waited = now() - start;
        if (waited >= wait->patience[wait->hindrance])
            break;
        if (!__atomic_load_n(&callbacks_running, __ATOMIC_RELAXED)) {
            unhindered = waited;
        } else if (waited - unhindered >= wait->patience[RUNNING_CALLBACK]) {
            wait->hindrance = RUNNING_CALLBACK;
            break;
        }
        pause_after(waited);
    }
    return status;
}

static struct wait plan_wait(const struct early_wait *early)
{
    const struct vain_waits *waits = table_find(&vain_waits, key_of(early->stack));
    struct wait wait = {.hindrance =
                            command_may_stall(early->follower.command) ? STALL : LONG_WORK};

    /* Never wait inside a callback, which may be on the only thread that runs commands. */
    for (enum hindrance each = 0; each < HINDRANCES && !own_callbacks; each++)
        wait.patience[each] = (each == LONG_WORK ? PATIENCE : BRIEF_PATIENCE) >>
                              (waits ? 2 * waits->counts[each] : 0);
    return wait;
}

static void conclude(struct early_wait *early, const struct wait *wait, cl_int status)
{
    struct command *command = early->follower.command;

    if (status == CL_COMPLETE) {
        order_reach(command, LEVEL_FINISHED);
    } else if (status < CL_COMPLETE) {
        order_cancel(command);
    } else {
        struct vain_waits *waits = wait->patience[wait->hindrance]
                                       ? table_insert(&vain_waits, key_of(early->stack))
                                       : NULL;
        if (waits && PATIENCE >> 2 * waits->counts[wait->hindrance])
            waits->counts[wait->hindrance]++;
        order_give_up(command);
    }
    observers_settle();
}

static void run(struct early_wait *early)
{
    uintptr_t queues[MOST_QUEUES];
    size_t count = 0;

    if (!store_lock())
        return;
    bool is_running = early->follower.command->progress == COMMAND_RUNNING;
    struct wait wait = plan_wait(early);
    if (is_running && !own_callbacks)
        count = command_queues_to_flush(early->follower.command, queues, MOST_QUEUES);
    __atomic_fetch_add(&flushing, 1, __ATOMIC_SEQ_CST);
    store_unlock();

    for (size_t i = 0; i < count; i++)
        DRIVER(early->loader, ASK_FLUSH, queues[i]);
    __atomic_fetch_sub(&flushing, 1, __ATOMIC_SEQ_CST);
    cl_int status = is_running ? poll_event(early, &wait) : CL_COMPLETE;
    DRIVER(early->loader, ASK_RELEASE_EVENT, ~early->flipped_event);

    if (!store_lock())
        return;
    if (is_running)
        conclude(early, &wait, status);
    command_unfollow(&early->follower);
    store_free(early, sizeof *early);
    store_unlock();
}

static void on_progress(struct follower *follower)
{
    struct early_wait *early = (struct early_wait *)follower;

    if (follower->command->progress == COMMAND_HELD)
        return;
    list_remove(&follower->link);
    list_append(&ready, &early->link);
}

static void take_ready(struct call *call)
{
    while (ready.first) {
        struct link *link = ready.first;
        list_remove(link);
        list_append(&call->early_waits, link);
    }
}

void schedule_add(struct call *call)
{
    const struct operation *operation = &call->operation;
    bool is_wanted = operation->wants_finish && call->succeeded && !operation->has_waited &&
                     call_argument(call, ROLE_NEW_OUT);
    struct early_wait *early = is_wanted ? store_new(sizeof *early) : NULL;

    call->early_waits = (struct list){0};
    call->new_early_wait = early;
    if (early) {
        early->loader = &call->binding->loader;
        early->flipped_event = ~call_element(call, call_position(call, ROLE_NEW_OUT), 0);
        early->stack = call->stack;
        early->follower.command = command_hold(operation->command);
    }
    take_ready(call);
}

/* Retains the event first, since another thread may run a held wait once it is registered. */
static void start(struct call *call, struct early_wait *early)
{
    struct command *command = early->follower.command;

    if (call_programs_event(call))
        DRIVER(early->loader, ASK_RETAIN_EVENT, ~early->flipped_event);
    if (!store_lock())
        return;
    if (command->progress == COMMAND_HELD) {
        command_follow(command, &early->follower, on_progress);
        command_drop(command);
    } else {
        list_append(&call->early_waits, &early->link);
    }
    store_unlock();
}

/* Another thread may be about to flush the queue that this one releases. */
static void await_flushes(void)
{
    for (uint64_t start = now(), waited = 0;
         __atomic_load_n(&flushing, __ATOMIC_SEQ_CST) > own_callbacks && waited < PATIENCE;
         waited = now() - start)
        pause_after(waited);
}

static void begin(struct call *call)
{
    unsigned position = call_position(call, ROLE_NEW_OUT);
    const struct operation *operation = &call->operation;
    /* Whether a map or an unmap leaves memory to watch is known only when the call ends. */
    bool may_want = operation->wants_finish || operation->kind == OPERATION_MAP ||
                    (operation->kind == OPERATION_UNMAP && mode.under_valgrind);

    call->early_waits = (struct list){0};
    call->new_early_wait = NULL;
    if (operation->kind == OPERATION_END_QUEUE)
        await_flushes();
    if (may_want && call->is_decoded && !operation->has_waited && position < call->entry->count &&
        !call->arguments[position])
        call->arguments[position] = (uintptr_t)&call->event_out;
}

static void end(struct call *call)
{
    if (call->new_early_wait)
        start(call, call->new_early_wait);
    else if (call->succeeded && call_argument(call, ROLE_NEW_OUT) == (uintptr_t)&call->event_out)
        DRIVER(&call->binding->loader, ASK_RELEASE_EVENT, call->event_out);
    while (call->early_waits.first) {
        struct early_wait *early = CONTAINER_OF(call->early_waits.first, struct early_wait, link);
        list_remove(&early->link);
        run(early);
    }
}

void schedule_reset(void)
{
    ready = (struct list){0};
    vain_waits = (struct table){.slot_size = sizeof(struct vain_waits)};
    flushing = callbacks_running = own_callbacks = 0;
}

static bool wants(enum entry_id id)
{
    (void)id;
    return mode_has(CHECK_IN_FLIGHT);
}

const struct stage schedule_stage = {
    .roles = ALL_ROLES, .wants = wants, .begin = begin, .commit = end, .abort = end};
