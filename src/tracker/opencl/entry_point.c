/* SPDX-License-Identifier: MIT */
#include "tracker/opencl/entry_point.h"

#include "tracker/opencl/signature.h"

#include <string.h>

const struct entry_point entry_points[ENTRY_COUNT] = {
#define CALL(name, result, ...)                  \
    {#name,                                      \
     ROLE_BITS(result) | ROLE_BITS(__VA_ARGS__), \
     HOW_MANY(__VA_ARGS__),                      \
     DESCRIPTIONS(result),                       \
     {DESCRIPTIONS(__VA_ARGS__)}},
#include "tracker/opencl/entry_points.def"
};

#define CALLS_PROGRAM (TRAIT_AWAITS_HOST | TRAIT_TELLS_HOST | TRAIT_RUNS_HOST_CODE)

const uint16_t entry_traits[ENTRY_COUNT] = {
    [ENTRY_clEnqueueMarker] = TRAIT_MARKER,
    [ENTRY_clEnqueueMarkerWithWaitList] = TRAIT_MARKER,
    [ENTRY_clEnqueueBarrier] = TRAIT_BARRIER,
    [ENTRY_clEnqueueBarrierWithWaitList] = TRAIT_BARRIER,
    [ENTRY_clEnqueueWaitForEvents] = TRAIT_BARRIER,
    [ENTRY_clFinish] = TRAIT_FINISHES,
    [ENTRY_clGetEventProfilingInfo] = TRAIT_PROFILES,
    [ENTRY_clEnqueueNativeKernel] = CALLS_PROGRAM,
    [ENTRY_clEnqueueWaitSemaphoresKHR] = TRAIT_AWAITS_HOST,
    [ENTRY_clEnqueueReadHostPipeINTEL] = TRAIT_AWAITS_HOST,
    [ENTRY_clEnqueueWriteHostPipeINTEL] = TRAIT_AWAITS_HOST,
    [ENTRY_clEnqueueSignalSemaphoresKHR] = TRAIT_TELLS_HOST,
    [ENTRY_clEnqueueReleaseGLObjects] = TRAIT_TELLS_HOST,
    [ENTRY_clEnqueueReleaseEGLObjectsKHR] = TRAIT_TELLS_HOST,
    [ENTRY_clEnqueueReleaseExternalMemObjectsKHR] = TRAIT_TELLS_HOST,
    [ENTRY_clEnqueueReleaseVA_APIMediaSurfacesINTEL] = TRAIT_TELLS_HOST,
    [ENTRY_clEnqueueReleaseGrallocObjectsIMG] = TRAIT_TELLS_HOST,
    [ENTRY_clEnqueueCommandBufferKHR] = TRAIT_REPLAYS,
    [ENTRY_clEnqueueMigrateMemObjects] = TRAIT_MIGRATES,
    [ENTRY_clEnqueueMigrateMemObjectEXT] = TRAIT_MIGRATES,
    [ENTRY_clSetKernelExecInfo] = TRAIT_WIDENS_KERNEL,
    [ENTRY_clSetKernelExecInfoARM] = TRAIT_WIDENS_KERNEL,
    [ENTRY_clSetMemObjectDestructorCallback] = TRAIT_DESTRUCTOR,
    [ENTRY_clSetMemObjectDestructorAPPLE] = TRAIT_DESTRUCTOR,
    [ENTRY_clSetContextDestructorCallback] = TRAIT_DESTRUCTOR,
    [ENTRY_clSetProgramReleaseCallback] = TRAIT_DESTRUCTOR,
    [ENTRY_clMemBlockingFreeINTEL] = TRAIT_AWAITS_USERS,
    [ENTRY_clDeviceMemAllocINTEL] = TRAIT_DEVICE_ONLY,
    [ENTRY_clSVMAllocWithPropertiesKHR] = TRAIT_DEVICE_ONLY, /* true of some SVM types */
};

bool entry_is_command(enum entry_id id)
{
    const struct entry_point *entry = &entry_points[id];

    return (entry_traits[id] & (TRAIT_MARKER | TRAIT_BARRIER | TRAIT_REPLAYS)) ||
           (entry->parameters[0].type == TYPE_QUEUE && (entry->roles & ROLE_BIT(ROLE_WAIT_LIST)));
}

enum object_type entry_released_type(enum entry_id id)
{
    const struct entry_point *entry = &entry_points[id];

    for (const struct parameter *each = entry->parameters; each < entry->parameters + entry->count;
         each++)
        if (each->role == ROLE_RELEASED || each->role == ROLE_RELEASED_LIST)
            return each->type;
    return TYPE_NONE;
}

enum entry_id entry_point_named(const char *name)
{
    enum entry_id id = 0;

    while (id < ENTRY_COUNT && strcmp(entry_points[id].name, name) != 0)
        id++;
    return id;
}
