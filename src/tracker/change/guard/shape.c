/* SPDX-License-Identifier: MIT */
#include "tracker/change/guard/shape.h"

#define MOST_DIMENSIONS 3

/* The parameters of clEnqueueNDRangeKernel(). */
enum { QUEUE, KERNEL, DIMENSIONS, OFFSET, GLOBAL, LOCAL };

static bool group_fits(const struct request *request)
{
    const struct call *call = request->call;
    uintptr_t device = 0;
    size_t sides[MOST_DIMENSIONS] = {SIZE_MAX, SIZE_MAX, SIZE_MAX};
    size_t room = SIZE_MAX;

    if (!driver_ask(request->loader, ASK_QUEUE, (uintptr_t)call->arguments[QUEUE], CL_QUEUE_DEVICE,
                    sizeof device, &device))
        return false;
    driver_ask(request->loader, ASK_DEVICE, device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sides,
               sides);
    DRIVER(request->loader, ASK_WORK_GROUP, call->arguments[KERNEL], device,
           CL_KERNEL_WORK_GROUP_SIZE, sizeof room, (uintptr_t)&room, 0);
    for (size_t i = 0; i < call->arguments[DIMENSIONS]; i++) {
        size_t side = call_element(call, LOCAL, i);
        if (!side || side > sides[i] || side > room || call_element(call, GLOBAL, i) % side)
            return false;
        room /= side;
    }
    return true;
}

bool shape_is_doubtful(const struct request *request)
{
    const uint64_t *arguments = request->call->arguments;

    if (call_id(request->call) != ENTRY_clEnqueueNDRangeKernel)
        return false;
    return !arguments[DIMENSIONS] || arguments[DIMENSIONS] > MOST_DIMENSIONS ||
           !arguments[GLOBAL] || (arguments[LOCAL] && !group_fits(request));
}
