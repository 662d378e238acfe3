/* SPDX-License-Identifier: MIT */
#include "tracker/change/guard/collect.h"

#include "tracker/base/lock.h"
#include "tracker/base/mode.h"
#include "tracker/change/guard/inspection.h"
#include "tracker/change/schedule.h"
#include "tracker/log/alert.h"
#include "tracker/stack/library.h"
#include "tracker/state/objects.h"
#include "tracker/state/order.h"

#include <stdlib.h>
#include <time.h>

#define NAP_NANOSECONDS 1000000

/* The total naps at exit: for launches that the device has, and for those it may never get. */
#define NAPS_IF_SUBMITTED 5000
#define NAPS_IF_QUEUED 200

/* Enough for the inspection of a launch that the program knows to be over. */
#define NAPS_IN_A_RELEASE 10

/*
 * MOST_AHEAD is twice the backlog that NVIDIA's driver allows. Beyond it, a launch may nap once for
 * every LAUNCHES_PER_NAP further inspections.
 */
#define MOST_AHEAD 2048
#define LAUNCHES_PER_NAP 16

/* Under a debugger: for a launch that nothing holds back, and for one that a user event may. */
#define NAPS_IF_DEBUGGED 60000
#define NAPS_IF_DEBUGGED_AND_HELD 20

struct patience {
    unsigned submitted;
    unsigned queued;
};

/*
 * Set once the program has a destructor callback. An inspection's events may keep the object alive,
 * and the program may wait for the callback without a further call, so polling is not enough.
 */
static bool awaits_destructors;

static bool is_loaded(const struct loader *loader)
{
    struct library library;

    main_lock();
    bool found = library_at((uintptr_t)loader->functions[ASK_EVENT], &library);
    main_unlock();
    return found;
}

static void wait_for(struct inspection *inspection, struct patience *patience)
{
    while (inspection_poll(inspection) > CL_COMPLETE) {
        bool will_end = __atomic_load_n(&inspection->launch_has_ended, __ATOMIC_RELAXED) ||
                        driver_status(inspection->loader, ~inspection->flipped_launch) <=
                            (order_may_stall() ? CL_RUNNING : CL_SUBMITTED);
        unsigned *naps = will_end ? &patience->submitted : &patience->queued;

        if (!*naps)
            return;
        --*naps;
        nanosleep(&(struct timespec){0, NAP_NANOSECONDS}, NULL);
    }
}

static void linger(void)
{
    struct patience patience = {NAPS_IF_SUBMITTED, NAPS_IF_QUEUED};

    /* The driver may be holding its locks, if a callback or a signal handler called exit(). */
    if (call_is_open())
        return;
    mode_set_quiet(true);
    for (struct inspection *each = NULL; (each = inspection_next(each));)
        if (is_loaded(each->loader))
            wait_for(each, &patience);
    alert_debugger();
    mode_set_quiet(false);
}

static void on_end(uintptr_t event, cl_int status, void *unused)
{
    (void)unused;
    mode_set_quiet(true);
    struct inspection *inspection = inspection_find(event);
    if (inspection) {
        inspection_settle(inspection, status);
        inspection_drop(inspection);
    }
    alert_debugger();
    mode_set_quiet(false);
}

static void ask_for_callback(const struct inspection *inspection)
{
    DRIVER(inspection->loader, ASK_ON_EVENT, ~inspection->flipped_end, CL_COMPLETE,
           (uintptr_t)on_end, 0);
}

void collect_expect(const struct inspection *inspection)
{
    static bool exit_is_watched;

    /* By now the driver has its own exit handlers, which will run after this one. */
    if (!__atomic_exchange_n(&exit_is_watched, true, __ATOMIC_RELAXED))
        atexit(linger);
    if (__atomic_load_n(&awaits_destructors, __ATOMIC_SEQ_CST))
        ask_for_callback(inspection);
}

/* Whether the inspection uses this call's loader. Any other loader may have been unloaded. */
static bool has_loader(const struct inspection *inspection, const struct call *call)
{
    return inspection->loader->functions[ASK_EVENT] == call->binding->loader.functions[ASK_EVENT];
}

static void poll_oldest(const struct call *call)
{
    struct inspection *each = inspection_next(NULL);

    while (each && (!has_loader(each, call) || inspection_poll(each) <= CL_COMPLETE))
        each = inspection_next(each);
    if (each)
        inspection_drop(each);
}

/* The wait is bounded, since the device may be waiting for this very thread. */
void collect_catch_up(const struct call *call)
{
    size_t ahead = inspections_backlog().inspections;
    struct inspection *oldest = ahead > MOST_AHEAD ? inspection_next(NULL) : NULL;

    if (!oldest)
        return;
    if (has_loader(oldest, call))
        wait_for(oldest, &(struct patience){(unsigned)(ahead - MOST_AHEAD) / LAUNCHES_PER_NAP, 0});
    inspection_drop(oldest);
}

static void poll_each_queue(const struct call *call)
{
    for (size_t queues = inspections_backlog().queues; queues; queues--) {
        struct inspection *each = inspection_first_of_next_queue();
        while (each && has_loader(each, call) && inspection_poll(each) <= CL_COMPLETE)
            each = inspection_next_in_queue(each);
        if (each)
            inspection_drop(each);
    }
}

static void start_callbacks(const struct call *call)
{
    if (__atomic_exchange_n(&awaits_destructors, true, __ATOMIC_SEQ_CST))
        return;
    for (struct inspection *each = NULL; (each = inspection_next(each));)
        if (has_loader(each, call))
            ask_for_callback(each);
}

/* Frees the context's pinned area, so that the program's own release destroys the context. */
void collect_before(const struct call *call)
{
    uintptr_t context = (uintptr_t)call->arguments[0];
    bool is_last_release = call_id(call) == ENTRY_clReleaseContext &&
                           !objects_describe((struct handle){TYPE_CONTEXT, context}).alive;
    struct patience patience = {NAPS_IN_A_RELEASE, 0};

    /* A program that awaits the context's end may make no further call. */
    if (!is_last_release && call_id(call) != ENTRY_clSetContextDestructorCallback)
        return;
    if (pinned_close(context))
        for (struct inspection *each = NULL; (each = inspection_next(each));)
            if (has_loader(each, call) && each->flipped_context == ~context)
                wait_for(each, &patience);
    pinned_sweep(&call->binding->loader);
}

/* Waits for the kernel, so that a debugger stops for its fault with the launch on the stack. */
static void await_launch(const struct call *call)
{
    uintptr_t queue = (uintptr_t)call->arguments[0];
    struct patience patience = {NAPS_IF_DEBUGGED,
                                order_may_stall() ? NAPS_IF_DEBUGGED_AND_HELD : NAPS_IF_DEBUGGED};

    for (struct inspection *each = NULL; (each = inspection_next(each));)
        if (has_loader(each, call) && each->flipped_queue == ~queue && each->stack == call->stack) {
            DRIVER(each->loader, ASK_FLUSH, queue);
            wait_for(each, &patience);
        }
}

void collect_after(const struct call *call)
{
    enum object_type released = entry_released_type(call_id(call));

    /* Never wait inside a callback, which may be on the only thread that runs commands. */
    if (mode.is_debugged && call_argument(call, ROLE_LAUNCHED) && !schedule_is_in_callback())
        await_launch(call);
    if (call_has_trait(call, TRAIT_DESTRUCTOR)) {
        start_callbacks(call);
    } else if (call_has_trait(call, TRAIT_FINISHES) || call_id(call) == ENTRY_clWaitForEvents ||
               released == TYPE_QUEUE || released == TYPE_CONTEXT) {
        poll_each_queue(call);
        pinned_sweep(&call->binding->loader);
    } else if (call_argument(call, ROLE_BLOCKING)) {
        poll_each_queue(call);
    } else if (call_argument(call, ROLE_LAUNCHED) || call_id(call) == ENTRY_clGetEventInfo) {
        poll_oldest(call);
    }
}
