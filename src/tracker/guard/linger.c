/* SPDX-License-Identifier: MIT */
#include "tracker/guard/linger.h"

#include "tracker/base/lock.h"
#include "tracker/guard/gates.h"
#include "tracker/guard/inspection.h"
#include "tracker/stack/library.h"

#include <stdlib.h>
#include <time.h>

#define NAP_NANOSECONDS 1000000

/* In all: for launches that the device has, and for those that it may never be given. */
#define NAPS_IF_SUBMITTED 5000
#define NAPS_IF_QUEUED 200

struct patience {
    unsigned submitted;
    unsigned queued;
};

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
        cl_int status = driver_status(inspection->loader, ~inspection->flipped_launch);
        bool will_end = status <= (gates_may_hold() ? CL_RUNNING : CL_SUBMITTED);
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

    /* The driver may have its locks, if a callback or a signal handler is exiting. */
    if (call_is_open())
        return;
    driver_set_quiet(true);
    for (struct inspection *each = NULL; (each = inspection_next(each));)
        if (is_loaded(each->loader))
            wait_for(each, &patience);
    driver_set_quiet(false);
}

void linger_at_exit(void)
{
    static bool registered;

    if (!__atomic_exchange_n(&registered, true, __ATOMIC_RELAXED))
        atexit(linger);
}
