/* SPDX-License-Identifier: MIT */
/* A correct program that prints all that it can learn of its buffers, which --guard must not
 * change. */
#include "guarded.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <unistd.h>

#define SHOW(expression) printf("%d: %lld\n", __LINE__, (long long)(expression))
#define NO_EVENTS 0, NULL, NULL

static int numbers[4 * COUNT];

static void describe(cl_mem memory, cl_mem parent)
{
    static const cl_mem_info properties[] = {
        CL_MEM_TYPE,   CL_MEM_FLAGS,     CL_MEM_SIZE,       CL_MEM_HOST_PTR,
        CL_MEM_OFFSET, CL_MEM_MAP_COUNT, CL_MEM_PROPERTIES, CL_MEM_ASSOCIATED_MEMOBJECT,
    };

    for (size_t i = 0; memory && i < sizeof properties / sizeof *properties; i++) {
        uint64_t value = 0;
        size_t size = 0;
        cl_int status = clGetMemObjectInfo(memory, properties[i], sizeof value, &value, &size);
        /* One driver gives an offset from NULL. */
        if (properties[i] == CL_MEM_HOST_PTR)
            value = value > sizeof numbers;
        printf("%x: %d %zu %llx, ", properties[i], status, size,
               parent && value == (uintptr_t)parent ? ~0ULL : value);
    }
    puts("");
}

static cl_uint references(cl_mem memory)
{
    cl_uint count = 0;

    CHECK(clGetMemObjectInfo(memory, CL_MEM_REFERENCE_COUNT, sizeof count, &count, NULL));
    return count;
}

static long long checksum(const int *values, size_t count)
{
    long long sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += values[i] * (long long)(i + 1);
    return sum;
}

static long long content(cl_mem buffer, size_t size)
{
    static int values[4 * COUNT];

    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, values, NO_EVENTS));
    return checksum(values, size / sizeof *values);
}

static cl_mem numbered(cl_mem_flags flags)
{
    for (int i = 0; i < 4 * COUNT; i++)
        numbers[i] = 3 * i + 1;
    return new_buffer(flags | CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers);
}

static cl_mem cut(cl_mem buffer, cl_mem_flags flags, size_t origin, size_t size)
{
    cl_int status;
    cl_mem part = clCreateSubBuffer(buffer, flags, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){origin, size}, &status);

    printf("cut %llx %zu %zu: %d\n", (long long)flags, origin, size, status);
    return part;
}

static void release(cl_mem memory)
{
    if (memory)
        CHECK(clReleaseMemObject(memory));
}

static void launch(cl_command_queue on, cl_mem buffer, const cl_event *gate, cl_event *done)
{
    aim(buffer, 0);
    CHECK(clEnqueueNDRangeKernel(on, fill, 1, NULL, &(size_t){COUNT}, NULL, gate != NULL, gate,
                                 done));
}

static void flags(void)
{
    static const cl_mem_flags all[] = {
        0,
        CL_MEM_READ_ONLY,
        CL_MEM_WRITE_ONLY | CL_MEM_ALLOC_HOST_PTR,
        CL_MEM_COPY_HOST_PTR,
        CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
        CL_MEM_HOST_NO_ACCESS,
        CL_MEM_READ_WRITE | CL_MEM_HOST_READ_ONLY,
        CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY,
        CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
        CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY,
    };
    size_t count = sizeof all / sizeof *all;

    for (size_t i = 0; i < count; i++) {
        cl_int status;
        cl_mem buffer = clCreateBuffer(context, all[i], 2 * BYTES,
                                       all[i] & CL_MEM_COPY_HOST_PTR ? numbers : NULL, &status);
        SHOW(status);
        if (!buffer)
            continue;
        describe(buffer, NULL);
        SHOW(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, numbers, NO_EVENTS));
        SHOW(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, numbers, NO_EVENTS));
        for (size_t j = 0; j < count; j++) {
            cl_mem part = cut(buffer, all[j], BYTES, 8);
            describe(part, buffer);
            release(part);
        }
        release(buffer);
    }
}

static void sizes(void)
{
    cl_ulong largest = 0;
    cl_int status;

    CHECK(clGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, NULL));
    const size_t all[] = {0, 1, largest, largest + 1, SIZE_MAX};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
        cl_mem buffer = clCreateBuffer(context, 0, all[i], NULL, &status);
        SHOW(status);
        release(buffer);
    }
    REQUIRE(!clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 8, NULL, &status));
    SHOW(status);
    REQUIRE(!clCreateBuffer(context, 0, 8, numbers, &status));
    SHOW(status);
}

static void transfers(void)
{
    static int host[4 * COUNT];
    cl_mem a = numbered(0);
    cl_mem b = numbered(0);
    const size_t origin[3] = {sizeof numbers - 80, 0, 0};
    const size_t zero[3] = {0};
    const size_t region[3] = {16, 2, 1};

    SHOW(clEnqueueReadBufferRect(queue, a, CL_TRUE, origin, zero, region, 64, 0, 0, 0, host + 64,
                                 NO_EVENTS));
    SHOW(clEnqueueCopyBufferRect(queue, a, b, origin, zero, region, 64, 0, 0, 0, NO_EVENTS));
    SHOW(clEnqueueWriteBufferRect(queue, b, CL_TRUE, origin, zero, region, 64, 0, 0, 0, numbers,
                                  NO_EVENTS));
    /* The first fits exactly. */
    for (size_t at = sizeof numbers - 80; at <= sizeof numbers - 76; at += 4) {
        cl_int status;
        SHOW(clEnqueueReadBuffer(queue, a, CL_TRUE, at, 80, host, NO_EVENTS));
        SHOW(clEnqueueWriteBuffer(queue, b, CL_TRUE, at, 80, numbers, NO_EVENTS));
        SHOW(clEnqueueCopyBuffer(queue, a, b, at, 0, 80, NO_EVENTS));
        SHOW(clEnqueueCopyBuffer(queue, b, a, 128, at, 80, NO_EVENTS));
        SHOW(clEnqueueFillBuffer(queue, a, numbers, 4, at + 40, 40, NO_EVENTS));
        int *view = clEnqueueMapBuffer(queue, a, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, at, 80,
                                       NO_EVENTS, &status);
        SHOW(status);
        describe(a, NULL);
        if (view) {
            view[1] += view[0];
            CHECK(clEnqueueUnmapMemObject(queue, a, view, NO_EVENTS));
        }
        SHOW(checksum(host, COUNT));
        SHOW(content(a, sizeof numbers));
        SHOW(content(b, sizeof numbers));
    }
    SHOW(clEnqueueCopyBuffer(queue, a, a, 0, 8, 16, NO_EVENTS));
    SHOW(clEnqueueCopyBuffer(queue, a, a, 0, 16, 16, NO_EVENTS));
    SHOW(clEnqueueMigrateMemObjects(queue, 1, &a, CL_MIGRATE_MEM_OBJECT_HOST, NO_EVENTS));
    SHOW(content(a, sizeof numbers));
    release(a);
    release(b);
}

static void parts(void)
{
    cl_mem buffer = numbered(0);
    cl_mem part = cut(buffer, 0, BYTES, BYTES);

    release(cut(buffer, 0, 0, sizeof numbers));
    release(cut(buffer, 0, 0, sizeof numbers + 1));
    release(cut(buffer, 0, sizeof numbers, 4));
    release(cut(buffer, 0, 0, 0));
    release(cut(buffer, 0, 1, 4));
    SHOW(references(buffer));
    SHOW(references(part));
    launch(queue, part, NULL, NULL);
    SHOW(content(buffer, sizeof numbers));
    SHOW(content(part, BYTES));
    release(buffer);
    describe(part, buffer);
    launch(queue, part, NULL, NULL);
    SHOW(content(part, BYTES));
    release(part);
}

static void image(void)
{
    cl_mem buffer = numbered(0);
    cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = COUNT};
    const size_t origin[3] = {2, 0, 0};
    const size_t region[3] = {8, 1, 1};
    int pixels[8] = {0};
    cl_int status;

    shape.buffer = buffer;
    cl_mem picture = clCreateImage(context, 0, &format, &shape, NULL, &status);
    SHOW(status);
    describe(picture, buffer);
    if (picture) {
        SHOW(clEnqueueReadImage(queue, picture, CL_TRUE, origin, region, 0, 0, pixels, NO_EVENTS));
        SHOW(checksum(pixels, 8));
        pixels[0] = 77;
        SHOW(clEnqueueWriteImage(queue, picture, CL_TRUE, origin, region, 0, 0, pixels, NO_EVENTS));
        SHOW(content(buffer, BYTES));
        launch(queue, buffer, NULL, NULL);
        SHOW(clEnqueueReadImage(queue, picture, CL_TRUE, origin, region, 0, 0, pixels, NO_EVENTS));
        SHOW(checksum(pixels, 8));
    }
    release(buffer);
    release(picture);
}

static void on_host(void *argument)
{
    int *values = *(int **)argument;

    values[1] += values[0];
}

static void kernels(void)
{
    cl_mem buffer = numbered(0);
    cl_mem argument = buffer;
    cl_kernel locate = clCreateKernel(program, "locate", NULL);
    cl_device_exec_capabilities runs = 0;
    cl_uint bits = 0;
    cl_ulong address = 1;

    CHECK(clGetDeviceInfo(device, CL_DEVICE_EXECUTION_CAPABILITIES, sizeof runs, &runs, NULL));
    if (runs & CL_EXEC_NATIVE_KERNEL)
        SHOW(clEnqueueNativeKernel(queue, on_host, &argument, sizeof argument, 1, &buffer,
                                   (const void *[]){&argument}, NO_EVENTS));
    SHOW(content(buffer, BYTES));
    CHECK(clSetKernelArg(locate, 0, sizeof buffer, &buffer));
    CHECK(clEnqueueTask(queue, locate, NO_EVENTS));
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof address, &address, NO_EVENTS));
    CHECK(clGetDeviceInfo(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof bits, &bits, NULL));
    SHOW(address % (bits / 8));
    aim(buffer, 0);
    SHOW(clEnqueueNDRangeKernel(queue, fill, 0, NULL, &(size_t){1}, NULL, NO_EVENTS));
    CHECK(clReleaseKernel(locate));
    release(buffer);
}

static cl_int status_of(cl_event event)
{
    cl_int status = 0;

    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

static void events(void)
{
    cl_command_queue timed = new_queue(CL_QUEUE_PROFILING_ENABLE);
    cl_mem buffer = numbered(0);
    cl_event gate = clCreateUserEvent(context, NULL);
    cl_event done;
    cl_command_type type = 0;
    cl_ulong times[2] = {0};

    launch(timed, buffer, &gate, &done);
    SHOW(status_of(done) > CL_RUNNING);
    SHOW(content(buffer, BYTES));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    SHOW(clWaitForEvents(1, &done));
    SHOW(content(buffer, BYTES));
    CHECK(clGetEventInfo(done, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    SHOW(type);
    for (cl_uint i = 0; i < 2; i++)
        SHOW(clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_START + i, sizeof *times, &times[i],
                                     NULL));
    SHOW(times[0] <= times[1]);
    CHECK(clReleaseEvent(done));
    CHECK(clReleaseEvent(gate));
    CHECK(clReleaseCommandQueue(timed));
    release(buffer);
}

static void cancelled(void)
{
    cl_command_queue other = new_queue(0);
    cl_mem buffer = numbered(0);
    cl_event gate = clCreateUserEvent(context, NULL);
    cl_event done;

    launch(other, buffer, &gate, &done);
    CHECK(clSetUserEventStatus(gate, -1));
    SHOW(clWaitForEvents(1, &done));
    SHOW(status_of(done) < 0);
    aim(buffer, 0);
    SHOW(clEnqueueNDRangeKernel(queue, fill, 1, NULL, &(size_t){COUNT}, NULL, NO_EVENTS));
    SHOW(clFinish(queue));
    CHECK(clReleaseEvent(done));
    CHECK(clReleaseEvent(gate));
    CHECK(clReleaseCommandQueue(other));
    release(buffer);
}

/* Nothing is left waiting for the gate. */
static void refused(void)
{
    cl_mem buffer = numbered(0);
    cl_event gate = clCreateUserEvent(context, NULL);

    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, numbers, NO_EVENTS));
    aim(buffer, 0);
    SHOW(clEnqueueNDRangeKernel(queue, fill, 0, NULL, &(size_t){1}, NULL, 1, &gate, NULL));
    SHOW(content(buffer, BYTES));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clReleaseEvent(gate));
    release(buffer);
}

/* Likewise where the launch would have had to follow a command in another queue. */
static void probed(void)
{
    cl_command_queue other = new_queue(0);
    cl_mem buffer = numbered(0);
    cl_event gate = clCreateUserEvent(context, NULL);
    const size_t huge = (size_t)1 << 20;

    CHECK(clEnqueueWriteBuffer(other, buffer, CL_FALSE, 0, BYTES, numbers, NO_EVENTS));
    CHECK(clFinish(other));
    aim(buffer, 0);
    SHOW(clEnqueueNDRangeKernel(queue, fill, 1, NULL, &huge, &huge, 1, &gate, NULL));
    SHOW(content(buffer, BYTES));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clReleaseEvent(gate));
    CHECK(clReleaseCommandQueue(other));
    release(buffer);
}

/* A buffer's first launch waits for a copy to it in another queue. */
static void handover(void)
{
    cl_command_queue other = new_queue(0);
    cl_mem source = numbered(0);
    long long sum = 0;

    for (long i = 0; i < rounds; i++) {
        cl_mem buffer = new_buffer(0, sizeof numbers, NULL);
        cl_event copied;

        CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof numbers, numbers, NO_EVENTS));
        launch(other, source, NULL, NULL);
        CHECK(clEnqueueCopyBuffer(other, source, buffer, 0, BYTES, BYTES, 0, NULL, &copied));
        CHECK(clFlush(other));
        launch(queue, buffer, &copied, NULL);
        sum += content(buffer, 2 * BYTES);
        CHECK(clReleaseEvent(copied));
        release(buffer);
    }
    SHOW(sum);
    CHECK(clReleaseCommandQueue(other));
    release(source);
}

static void migrated(void)
{
    static const cl_mem_migration_flags ways[] = {CL_MIGRATE_MEM_OBJECT_HOST, 0};
    cl_mem buffers[] = {numbered(0), numbered(CL_MEM_ALLOC_HOST_PTR)};

    for (size_t i = 0; i < 2; i++) {
        cl_command_type type = 0;
        cl_event done;

        launch(queue, buffers[i], NULL, NULL);
        CHECK(clEnqueueMigrateMemObjects(queue, 2, buffers, ways[i], 0, NULL, &done));
        CHECK(clGetEventInfo(done, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
        CHECK(clReleaseEvent(done));
        SHOW(type);
        SHOW(content(buffers[0], sizeof numbers));
        SHOW(content(buffers[1], sizeof numbers));
    }
    release(buffers[0]);
    release(buffers[1]);
}

static atomic_int destroyed;

/* It releases another object, which must be counted like any release. */
static void CL_CALLBACK on_destruction(cl_mem memory, void *other)
{
    (void)memory;
    release(other);
    destroyed++;
}

static void lifetimes(void)
{
    cl_mem buffer = numbered(0);

    CHECK(clSetMemObjectDestructorCallback(buffer, on_destruction, numbered(0)));
    CHECK(clRetainMemObject(buffer));
    SHOW(references(buffer));
    release(buffer);
    SHOW(references(buffer));
    cl_mem part = cut(buffer, 0, 0, BYTES);
    CHECK(clSetMemObjectDestructorCallback(part, on_destruction, NULL));
    release(buffer);
    launch(queue, part, NULL, NULL);
    CHECK(clFinish(queue));
    SHOW(destroyed);
    release(part);
    /* A driver may keep a kernel's arguments. */
    aim(NULL, 0);
    while (destroyed < 2)
        sched_yield();
}

static void CL_CALLBACK on_context_gone(cl_context gone, void *unused)
{
    REQUIRE(gone && !unused);
    destroyed++;
}

/* Its callback is set only once a buffer has been used, and nothing of the guard's outlasts it. */
static void ended(void)
{
    cl_context own = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue on = clCreateCommandQueue(own, device, 0, NULL);
    cl_program built = clCreateProgramWithSource(
        own, 1, (const char *[]){"kernel void one(global int *a) { *a = 1; }"}, NULL, NULL);
    cl_mem buffer = clCreateBuffer(own, 0, BYTES, NULL, NULL);

    CHECK(clBuildProgram(built, 1, &device, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(built, "one", NULL);
    CHECK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    CHECK(clEnqueueTask(on, kernel, NO_EVENTS));
    SHOW(clSetContextDestructorCallback(own, on_context_gone, NULL));
    CHECK(clFinish(on));
    CHECK(clReleaseKernel(kernel) | clReleaseProgram(built) | clReleaseMemObject(buffer));
    CHECK(clReleaseCommandQueue(on));
    CHECK(clReleaseContext(own));
    /* Not every driver makes the call. */
    for (int i = 0; i < 300 && !destroyed; i++)
        usleep(1000);
    SHOW(destroyed);
}

static atomic_int relaunched;

static void CL_CALLBACK relaunch(cl_event event, cl_int status, void *buffer)
{
    (void)event;
    launch(queue, buffer, NULL, NULL);
    relaunched = 1 + status;
}

static void callback(void)
{
    cl_command_queue other = new_queue(0);
    cl_mem buffer = numbered(0);
    cl_event gate = clCreateUserEvent(context, NULL);
    cl_event unopened = clCreateUserEvent(context, NULL);
    cl_event done;

    launch(other, buffer, &gate, &done);
    CHECK(clSetEventCallback(done, CL_COMPLETE, relaunch, buffer));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(other));
    while (!relaunched)
        sched_yield();
    SHOW(content(buffer, BYTES));
    CHECK(clSetUserEventStatus(unopened, CL_COMPLETE));
    CHECK(clReleaseEvent(unopened));
    CHECK(clReleaseEvent(gate));
    CHECK(clReleaseEvent(done));
    CHECK(clReleaseCommandQueue(other));
    release(buffer);
}

static void all(void)
{
    flags();
    transfers();
    parts();
    image();
    kernels();
    events();
    lifetimes();
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {{"flags", flags},
                                             {"sizes", sizes},
                                             {"transfers", transfers},
                                             {"parts", parts},
                                             {"image", image},
                                             {"kernels", kernels},
                                             {"events", events},
                                             {"cancelled", cancelled},
                                             {"callback", callback},
                                             {"all", all},
                                             {"lifetimes", lifetimes},
                                             {"refused", refused},
                                             {"handover", handover},
                                             {"migrated", migrated},
                                             {"probed", probed},
                                             {"ended", ended},
                                             {NULL, NULL}};

    setvbuf(stdout, NULL, _IOLBF, 0);
    return run_with_kernels(cases, argc, argv);
}
