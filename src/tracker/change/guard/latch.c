/* SPDX-License-Identifier: MIT */
#include "tracker/change/guard/latch.h"

/*
 * The most commands that the guard leaves waiting without a latch, so that most of the driver's
 * room is left for the program's commands.
 */
#define FEW_COMMANDS 32
#define COMMANDS_OF_SUBJECT 4

static bool needs_latch(const struct request *request, const struct inspection *inspection)
{
    if (!inspection_has_copies(inspection) &&
        !(inspection->report && request->call->operation.bypasses_memcheck))
        return false;
    struct backlog backlog = inspections_backlog();
    return COMMANDS_OF_SUBJECT * backlog.subjects + backlog.reports > FEW_COMMANDS;
}

uintptr_t latch_close(struct waits *waits, const struct inspection *inspection)
{
    const struct request *request = waits->request;
    uintptr_t context = 0;

    if (!needs_latch(request, inspection) || waits->count == waits->room ||
        !driver_ask(request->loader, ASK_QUEUE, (uintptr_t)request->arguments[0], CL_QUEUE_CONTEXT,
                    sizeof context, &context))
        return 0;
    uintptr_t latch = (uintptr_t)DRIVER(request->loader, ASK_USER_EVENT, context, 0);
    if (latch)
        waits_add(waits, latch);
    return latch;
}

void latch_open(const struct waits *waits, uintptr_t latch)
{
    if (latch)
        DRIVER(waits->request->loader, ASK_SET_STATUS, latch, CL_COMPLETE);
}
