/* SPDX-License-Identifier: MIT */
#include "tracker/change/guard/latch.h"

/* Each takes four commands. Most of the driver's room is left for the program's own. */
#define FEW_SUBJECTS 8

uintptr_t latch_close(struct waits *waits, const struct inspection *inspection)
{
    const struct request *request = waits->request;
    uintptr_t context = 0;

    if (!inspection_has_copies(inspection) || inspections_backlog().subjects <= FEW_SUBJECTS ||
        waits->count == waits->room ||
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
