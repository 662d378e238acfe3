/* SPDX-License-Identifier: MIT */
#include "tracker/opencl/driver.h"

#include "tracker/base/mode.h"
#include "tracker/opencl/signature.h"

const enum entry_id own_call_entries[OWN_CALLS] = {
    [ASK_CONTEXT] = ENTRY_clGetContextInfo,
    [ASK_DEVICE] = ENTRY_clGetDeviceInfo,
    [ASK_PLATFORM] = ENTRY_clGetPlatformInfo,
    [ASK_MEM] = ENTRY_clGetMemObjectInfo,
    [ASK_IMAGE] = ENTRY_clGetImageInfo,
    [ASK_QUEUE] = ENTRY_clGetCommandQueueInfo,
    [ASK_KERNEL] = ENTRY_clGetKernelInfo,
    [ASK_ARGUMENT] = ENTRY_clGetKernelArgInfo,
    [ASK_PROGRAM] = ENTRY_clGetProgramInfo,
    [ASK_EXTENSION] = ENTRY_clGetExtensionFunctionAddressForPlatform,
    [ASK_BUFFER] = ENTRY_clCreateBuffer,
    [ASK_EVENT] = ENTRY_clGetEventInfo,
    [ASK_WAIT] = ENTRY_clWaitForEvents,
    [ASK_FINISH] = ENTRY_clFinish,
    [ASK_FLUSH] = ENTRY_clFlush,
    [ASK_MAP] = ENTRY_clEnqueueMapBuffer,
    [ASK_NATIVE_KERNEL] = ENTRY_clEnqueueNativeKernel,
    [ASK_NEW_QUEUE] = ENTRY_clCreateCommandQueue,
    [ASK_ON_DESTRUCTION] = ENTRY_clSetMemObjectDestructorCallback,
    [ASK_ON_EVENT] = ENTRY_clSetEventCallback,
    [ASK_READ] = ENTRY_clEnqueueReadBuffer,
    [ASK_RELEASE_EVENT] = ENTRY_clReleaseEvent,
    [ASK_RELEASE_MEM] = ENTRY_clReleaseMemObject,
    [ASK_RELEASE_QUEUE] = ENTRY_clReleaseCommandQueue,
    [ASK_RETAIN_EVENT] = ENTRY_clRetainEvent,
    [ASK_RETAIN_MEM] = ENTRY_clRetainMemObject,
    [ASK_SET_STATUS] = ENTRY_clSetUserEventStatus,
    [ASK_SUB_BUFFER] = ENTRY_clCreateSubBuffer,
    [ASK_UNMAP] = ENTRY_clEnqueueUnmapMemObject,
    [ASK_USER_EVENT] = ENTRY_clCreateUserEvent,
    [ASK_WORK_GROUP] = ENTRY_clGetKernelWorkGroupInfo,
    [ASK_WRITE] = ENTRY_clEnqueueWriteBuffer,
    [ASK_BUILD] = ENTRY_clBuildProgram,
    [ASK_BUILD_RESULT] = ENTRY_clGetProgramBuildInfo,
    [ASK_COMPILE] = ENTRY_clCompileProgram,
    [ASK_LAUNCH] = ENTRY_clEnqueueNDRangeKernel,
    [ASK_LINK] = ENTRY_clLinkProgram,
    [ASK_NEW_KERNEL] = ENTRY_clCreateKernel,
    [ASK_NEW_PROGRAM] = ENTRY_clCreateProgramWithSource,
    [ASK_RELEASE_KERNEL] = ENTRY_clReleaseKernel,
    [ASK_RELEASE_PROGRAM] = ENTRY_clReleaseProgram,
    [ASK_SAMPLER] = ENTRY_clGetSamplerInfo,
    [ASK_SET_ARGUMENT] = ENTRY_clSetKernelArg,
    [ASK_COPY] = ENTRY_clEnqueueCopyBuffer,
    [ASK_COPY_BOX] = ENTRY_clEnqueueCopyBufferRect,
    [ASK_FILL] = ENTRY_clEnqueueFillBuffer,
};

#define AS_INDEXED(word, n) (PICK_C_TYPE word) end[-(n)] /* NOLINT(bugprone-macro-parentheses) */

/* invoke_NAME() calls `target` with NAME's C type, and the arguments that lie before `end`. */
#define CALL(name, result, ...)                                                      \
    static uint64_t invoke_##name(any_function target, const uint64_t *end)          \
    {                                                                                \
        typedef C_TYPE(result) function(PARAMETERS(__VA_ARGS__));                    \
        return (uint64_t)((function *)target)(EACH(AS_INDEXED, COMMA, __VA_ARGS__)); \
    }
#include "tracker/opencl/entry_points.def"

static uint64_t (*const invokers[ENTRY_COUNT])(any_function, const uint64_t *) = {
#define CALL(name, ...) invoke_##name,
#include "tracker/opencl/entry_points.def"
};

static uint64_t invoke(enum entry_id id, any_function target, const uint64_t *arguments, bool loud)
{
    struct call_mark mark = {&entry_points[id], target, ~arguments[0]};

    call_swap_mark(&mark);
    if (loud)
        mode_set_quiet(false);
    uint64_t result = invokers[id](target, arguments + entry_points[id].count);
    if (loud)
        mode_set_quiet(true);
    call_swap_mark(&mark);
    return result;
}

uint64_t driver_forward(const struct request *request)
{
    return invoke(call_id(request->call), request->call->binding->target, request->arguments, true);
}

uint64_t driver_repeat(enum entry_id id, any_function target, const uint64_t *arguments)
{
    return invoke(id, target, arguments, false);
}

uint64_t driver_call(const struct loader *loader, enum own_call own_call, const uint64_t *arguments)
{
    enum entry_id id = own_call_entries[own_call];
    bool may_call_back = own_call == ASK_FLUSH || own_call == ASK_RELEASE_MEM ||
                         own_call == ASK_RELEASE_QUEUE || own_call == ASK_SET_STATUS ||
                         own_call == ASK_WAIT || own_call == ASK_RELEASE_EVENT;

    if (loader->functions[own_call])
        return invoke(id, loader->functions[own_call], arguments, may_call_back);
    return entry_points[id].result.role == ROLE_STATUS ? (uint64_t)CL_INVALID_OPERATION : 0;
}

bool driver_ask(const struct loader *loader, enum own_call own_call, uintptr_t handle,
                uint32_t property, size_t size, void *answer)
{
    return DRIVER(loader, own_call, handle, property, size, (uintptr_t)answer, 0) == CL_SUCCESS;
}

cl_int driver_status(const struct loader *loader, uintptr_t event)
{
    cl_int status = CL_INVALID_EVENT;

    driver_ask(loader, ASK_EVENT, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status);
    return status;
}

struct device_limits driver_limits(const struct loader *loader, uintptr_t device)
{
    struct device_limits limits = {0};

    driver_ask(loader, ASK_DEVICE, device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof limits.memory,
               &limits.memory);
    driver_ask(loader, ASK_DEVICE, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof limits.allocation,
               &limits.allocation);
    driver_ask(loader, ASK_DEVICE, device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof limits.units,
               &limits.units);
    return limits;
}
