/* SPDX-License-Identifier: MIT */
/*
 * A correct OpenCL program that makes every type of object and the common calls, for
 * `vgcl calibrate`. With no argument it prints each platform's name on a line, empty if the
 * platform has no device. With a platform's number it exercises that platform's first device.
 */
#include <CL/cl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MOST_PLATFORMS 32
#define COUNT 1024
#define BYTES (COUNT * sizeof(cl_int))
#define ROUNDS 3

#define CHECK(call) check(call, #call)

struct session {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_int host[COUNT];
};

static const char *source = "__kernel void scale(__global int *data, int factor)\n"
                            "{ data[get_global_id(0)] *= factor; }\n";

static void check(cl_int status, const char *call)
{
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "vgcl-workload: OpenCL error %d from %s\n", status, call);
    exit(EXIT_FAILURE);
}

static void *created(void *object, const char *what)
{
    check(object ? CL_SUCCESS : CL_INVALID_VALUE, what);
    return object;
}

/* Whether a numeric property is non-zero. False if the device is too old to know the property. */
static bool device_has(const struct session *session, cl_device_info property)
{
    cl_ulong value = 0;
    return clGetDeviceInfo(session->device, property, sizeof value, &value, NULL) == CL_SUCCESS &&
           value;
}

static cl_mem make_buffer(struct session *session, cl_mem_flags flags)
{
    void *host = flags & CL_MEM_COPY_HOST_PTR ? session->host : NULL;
    return created(clCreateBuffer(session->context, flags, BYTES, host, NULL), "clCreateBuffer");
}

static void CL_CALLBACK on_complete(cl_event event, cl_int status, void *data)
{
    (void)event;
    (void)status;
    (void)data;
}

static void run_kernel(struct session *session, cl_mem buffer)
{
    cl_kernel kernel = created(clCreateKernel(session->program, "scale", NULL), "clCreateKernel");
    const size_t size = COUNT;
    const cl_int factor = 3;
    cl_ulong ended = 0;
    cl_event done;

    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    CHECK(clSetKernelArg(kernel, 1, sizeof factor, &factor));
    CHECK(clEnqueueNDRangeKernel(session->queue, kernel, 1, NULL, &size, NULL, 0, NULL, &done));
    CHECK(clSetEventCallback(done, CL_COMPLETE, on_complete, NULL));
    CHECK(clWaitForEvents(1, &done));
    clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_END, sizeof ended, &ended, NULL);
    CHECK(clReleaseEvent(done));
    CHECK(clReleaseKernel(kernel));
}

static void use_buffers(struct session *session)
{
    cl_command_queue queue = session->queue;
    cl_mem first = make_buffer(session, CL_MEM_READ_WRITE);
    cl_mem second = make_buffer(session, CL_MEM_COPY_HOST_PTR);
    const cl_buffer_region half = {0, BYTES / 2};
    const cl_int pattern = 1;

    CHECK(clEnqueueWriteBuffer(queue, first, CL_TRUE, 0, BYTES, session->host, 0, NULL, NULL));
    run_kernel(session, first);
    clEnqueueFillBuffer(queue, second, &pattern, sizeof pattern, 0, BYTES, 0, NULL, NULL);
    CHECK(clEnqueueCopyBuffer(queue, first, second, 0, 0, BYTES, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(queue, second, CL_TRUE, 0, BYTES, session->host, 0, NULL, NULL));

    void *mapped =
        clEnqueueMapBuffer(queue, first, CL_TRUE, CL_MAP_READ, 0, BYTES, 0, NULL, NULL, NULL);
    if (mapped)
        CHECK(clEnqueueUnmapMemObject(queue, first, mapped, 0, NULL, NULL));
    CHECK(clFinish(queue));

    cl_mem part = clCreateSubBuffer(first, 0, CL_BUFFER_CREATE_TYPE_REGION, &half, NULL);
    if (part)
        CHECK(clReleaseMemObject(part));
    CHECK(clReleaseMemObject(second));
    CHECK(clReleaseMemObject(first));
}

static void use_user_event(const struct session *session)
{
    cl_event gate = created(clCreateUserEvent(session->context, NULL), "clCreateUserEvent");
    cl_event passed;

    CHECK(clEnqueueMarkerWithWaitList(session->queue, 1, &gate, &passed));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(session->queue));
    CHECK(clReleaseEvent(passed));
    CHECK(clReleaseEvent(gate));
}

static void use_image(struct session *session)
{
    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    const cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 32, .image_height = 32};
    const size_t origin[3] = {0, 0, 0};
    const size_t region[3] = {32, 32, 1};
    cl_mem image = clCreateImage(session->context, CL_MEM_READ_WRITE, &format, &shape, NULL, NULL);
    cl_sampler sampler =
        clCreateSampler(session->context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, NULL);

    if (image) {
        CHECK(clEnqueueWriteImage(session->queue, image, CL_TRUE, origin, region, 0, 0,
                                  session->host, 0, NULL, NULL));
        CHECK(clFinish(session->queue));
        CHECK(clReleaseMemObject(image));
    }
    if (sampler)
        CHECK(clReleaseSampler(sampler));
}

static void use_svm(const struct session *session)
{
    void *memory = clSVMAlloc(session->context, CL_MEM_READ_WRITE, BYTES, 0);

    if (!memory)
        return;
    CHECK(clEnqueueSVMMap(session->queue, CL_TRUE, CL_MAP_WRITE, memory, BYTES, 0, NULL, NULL));
    memset(memory, 0, BYTES);
    CHECK(clEnqueueSVMUnmap(session->queue, memory, 0, NULL, NULL));
    CHECK(clFinish(session->queue));
    clSVMFree(session->context, memory);
}

static void use_pipe(const struct session *session)
{
    cl_mem pipe = clCreatePipe(session->context, 0, sizeof(cl_int), 16, NULL, NULL);
    if (pipe)
        CHECK(clReleaseMemObject(pipe));
}

static void use_sub_device(const struct session *session)
{
    const cl_device_partition_property one_unit[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1,
                                                     CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
    cl_device_id part;

    if (clCreateSubDevices(session->device, one_unit, 1, &part, NULL) == CL_SUCCESS)
        CHECK(clReleaseDevice(part));
}

static void exercise(cl_device_id device)
{
    static struct session session;
    char build_log[4096];

    session.device = device;
    session.context =
        created(clCreateContext(NULL, 1, &device, NULL, NULL, NULL), "clCreateContext");
    session.queue =
        created(clCreateCommandQueue(session.context, device, CL_QUEUE_PROFILING_ENABLE, NULL),
                "clCreateCommandQueue");
    session.program = created(clCreateProgramWithSource(session.context, 1, &source, NULL, NULL),
                              "clCreateProgramWithSource");
    CHECK(clBuildProgram(session.program, 1, &device, NULL, NULL, NULL));
    clGetProgramBuildInfo(session.program, device, CL_PROGRAM_BUILD_LOG, sizeof build_log,
                          build_log, NULL);

    for (int round = 0; round < ROUNDS; round++) {
        use_buffers(&session);
        use_user_event(&session);
    }
    if (device_has(&session, CL_DEVICE_IMAGE_SUPPORT))
        use_image(&session);
    if (device_has(&session, CL_DEVICE_SVM_CAPABILITIES))
        use_svm(&session);
    if (device_has(&session, CL_DEVICE_MAX_PIPE_ARGS))
        use_pipe(&session);
    if (device_has(&session, CL_DEVICE_PARTITION_MAX_SUB_DEVICES))
        use_sub_device(&session);

    /* An object that a driver's thread still holds at exit would be learnt as noise. */
    sleep(1);
    CHECK(clReleaseProgram(session.program));
    CHECK(clReleaseCommandQueue(session.queue));
    CHECK(clReleaseContext(session.context));
}

int main(int argc, char **argv)
{
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    cl_device_id device;

    clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
    if (count > MOST_PLATFORMS)
        count = MOST_PLATFORMS;
    if (argc > 1) {
        unsigned long chosen = strtoul(argv[1], NULL, 10);
        check(chosen < count ? CL_SUCCESS : CL_INVALID_PLATFORM, "the choice of platform");
        CHECK(clGetDeviceIDs(platforms[chosen], CL_DEVICE_TYPE_ALL, 1, &device, NULL));
        exercise(device);
        return EXIT_SUCCESS;
    }
    for (cl_uint i = 0; i < count; i++) {
        char name[256] = "";
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS)
            clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
        puts(name);
    }
    return EXIT_SUCCESS;
}
