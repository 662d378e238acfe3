/* SPDX-License-Identifier: MIT */
/* Kernels that write outside their buffers, and innocent ones around them. */
#include "guarded.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#define ITEMS 1000
#define SIZE (ITEMS * sizeof(cl_int))
#define FILL(on, buffer, first, count, ...) \
    (aim(buffer, first),                    \
     CHECK(clEnqueueNDRangeKernel(on, fill, 1, NULL, &(size_t){count}, NULL, __VA_ARGS__)))

static void finish(cl_mem buffer)
{
    CHECK(clFinish(queue));
    CHECK(clReleaseMemObject(buffer));
}

static void after(void)
{
    cl_mem buffer = new_buffer(0, SIZE, NULL); /* after-made */

    for (long i = 0; i < rounds; i++) {
        FILL(queue, buffer, 0, ITEMS, 0, NULL, NULL);
        FILL(queue, buffer, 0, 1024, 0, NULL, NULL); /* after */
    }
    FILL(queue, buffer, 0, ITEMS, 0, NULL, NULL);
    finish(buffer);
}

static void before(void)
{
    static int zeros[ITEMS];
    cl_mem buffer = new_buffer(CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_NO_ACCESS, SIZE, zeros);

    FILL(queue, buffer, -2, ITEMS, 0, NULL, NULL); /* before */
    finish(buffer);
}

static void one_byte(void)
{
    cl_mem buffer = new_buffer(CL_MEM_ALLOC_HOST_PTR, SIZE - 1, NULL);

    FILL(queue, buffer, 0, ITEMS, 0, NULL, NULL); /* one-byte */
    finish(buffer);
}

/* Enough are waiting for the guard to hand them to the driver in another way. */
static void backlog(void)
{
    cl_mem buffer = new_buffer(0, SIZE, NULL);

    for (long i = 0; i < 10 * rounds; i++)
        FILL(queue, buffer, 0, ITEMS, 0, NULL, NULL);
    FILL(queue, buffer, 0, 1024, 0, NULL, NULL); /* backlog */
    FILL(queue, buffer, 0, ITEMS, 0, NULL, NULL);
    finish(buffer);
}

static void twice(void)
{
    cl_mem buffer = new_buffer(0, SIZE, NULL);

    FILL(queue, buffer, 0, 1024, 0, NULL, NULL); /* twice */
    FILL(queue, buffer, 0, 1024, 0, NULL, NULL); /* again */
    finish(buffer);
}

/* What it writes past one buffer is what lies past the other, which was made `rounds` earlier. */
static void copied(void)
{
    static int zeros[ITEMS];
    cl_mem buffers[2] = {new_buffer(CL_MEM_COPY_HOST_PTR, SIZE, zeros)};

    for (long i = 1; i < rounds; i++)
        CHECK(clReleaseMemObject(new_buffer(0, SIZE, NULL)));
    buffers[1] = new_buffer(0, SIZE, NULL);
    cl_kernel copy = clCreateKernel(program, "copy", NULL);
    size_t count = 1024;

    for (cl_uint i = 0; i < 2; i++)
        CHECK(clSetKernelArg(copy, i, sizeof(cl_mem), &buffers[i]));
    CHECK(clEnqueueNDRangeKernel(queue, copy, 1, NULL, &count, NULL, 0, NULL, NULL)); /* copied */
    finish(buffers[0]);
    finish(buffers[1]);
    CHECK(clReleaseKernel(copy));
}

static void read_only(void)
{
    static int zeros[ITEMS];
    cl_mem buffers[] = {new_buffer(CL_MEM_COPY_HOST_PTR, SIZE, zeros), new_buffer(0, BYTES, NULL)};
    cl_kernel copy = clCreateKernel(program, "copy", NULL);
    size_t count = 1024;

    for (cl_uint i = 0; i < 2; i++)
        CHECK(clSetKernelArg(copy, i, sizeof(cl_mem), &buffers[i]));
    CHECK(clEnqueueNDRangeKernel(queue, copy, 1, NULL, &count, NULL, 0, NULL, NULL)); /* read */
    finish(buffers[0]);
    finish(buffers[1]);
    CHECK(clReleaseKernel(copy));
}

/* It runs through its own margin, and maybe into that of the next buffer. */
static void far(void)
{
    cl_mem buffers[4];

    for (int i = 0; i < 4; i++) {
        buffers[i] = new_buffer(0, SIZE, NULL);
        FILL(queue, buffers[i], 0, ITEMS, 0, NULL, NULL);
    }
    FILL(queue, buffers[1], 0, 3000, 0, NULL, NULL); /* far */
    for (int i = 0; i < 4; i++) {
        FILL(queue, buffers[i], 0, ITEMS, 0, NULL, NULL);
        finish(buffers[i]);
    }
}

static void part(void)
{
    cl_mem buffer = new_buffer(0, 2 * BYTES, NULL);
    cl_buffer_region region = {BYTES, BYTES - 8};
    cl_mem tail = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);

    CHECK(clReleaseMemObject(buffer));
    FILL(queue, tail, 0, COUNT + 1, 0, NULL, NULL); /* part */
    finish(tail);
}

/* The launch that is enqueued first runs last, and the host waits for the other in between. */
static void gated(void)
{
    cl_command_queue other = new_queue(0);
    cl_mem buffer = new_buffer(0, SIZE, NULL);
    cl_event gate = clCreateUserEvent(context, NULL);

    FILL(queue, buffer, 0, 1024, 1, &gate, NULL); /* gated */
    FILL(other, buffer, 0, ITEMS, 0, NULL, NULL);
    CHECK(clFinish(other));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    finish(buffer);
    CHECK(clReleaseEvent(gate));
    CHECK(clReleaseCommandQueue(other));
}

static void chain(cl_command_queue first, cl_command_queue second, cl_event gate)
{
    cl_mem buffer = new_buffer(0, SIZE, NULL);
    cl_event events[3];

    FILL(first, buffer, 0, ITEMS, gate != NULL, gate ? &gate : NULL, &events[0]);
    FILL(second, buffer, 0, 1024, 1, &events[0], &events[1]); /* chain */
    FILL(first, buffer, 0, ITEMS, 1, &events[1], &events[2]);
    if (gate) {
        CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
        CHECK(clReleaseEvent(gate));
    }
    CHECK(clWaitForEvents(3, events));
    for (int i = 0; i < 3; i++)
        CHECK(clReleaseEvent(events[i]));
    CHECK(clReleaseMemObject(buffer));
}

static void queues(void)
{
    cl_command_queue other = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);

    for (long i = 0; i < rounds; i++) {
        chain(other, other, NULL);
        chain(other, other, clCreateUserEvent(context, NULL));
        chain(queue, other, NULL);
        chain(queue, other, clCreateUserEvent(context, NULL));
    }
    CHECK(clReleaseCommandQueue(other));
}

/* No command follows the launch, and nothing is released. */
static void polled(void)
{
    cl_event done;
    cl_int status = CL_QUEUED;

    FILL(queue, new_buffer(0, SIZE, NULL), 0, 1024, 0, NULL, &done); /* polled */
    CHECK(clFlush(queue));
    for (; status > CL_COMPLETE; sched_yield())
        CHECK(
            clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    exit(0);
}

static void cut_short(void)
{
    cl_event done;

    FILL(queue, new_buffer(0, SIZE, NULL), 0, 1024, 0, NULL, &done); /* cut-short */
    CHECK(clWaitForEvents(1, &done));
    _exit(0);
}

static void abandoned(void)
{
    cl_mem buffer = new_buffer(0, SIZE, NULL);

    FILL(queue, buffer, 0, 1024, 0, NULL, NULL); /* abandoned */
    CHECK(clReleaseMemObject(buffer));
}

static void never_run(void)
{
    cl_mem buffer = new_buffer(0, SIZE, NULL);
    cl_event gate = clCreateUserEvent(context, NULL);

    FILL(queue, buffer, 0, 1024, 1, &gate, NULL);
    exit(0);
}

static void *work(void *guilty)
{
    cl_command_queue own = new_queue(0);
    cl_kernel kernel = clCreateKernel(program, "fill", NULL);
    size_t count = guilty ? 1024 : ITEMS;

    CHECK(clSetKernelArg(kernel, 0, sizeof(int), &(int){0}));
    for (long i = 0; i < rounds; i++) {
        cl_mem buffer = new_buffer(0, SIZE, NULL);
        CHECK(clSetKernelArg(kernel, 1, sizeof buffer, &buffer));
        CHECK(clEnqueueNDRangeKernel(own, kernel, 1, NULL, &count, NULL, 0, NULL, NULL)); /* work */
        CHECK(clReleaseMemObject(buffer));
    }
    CHECK(clFinish(own));
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseCommandQueue(own));
    return NULL;
}

static void threads(void)
{
    pthread_t all[4];

    for (int i = 0; i < 4; i++)
        pthread_create(&all[i], NULL, work, i ? NULL : all);
    for (int i = 0; i < 4; i++)
        pthread_join(all[i], NULL);
}

/* The host's own overrun, where a mapping is the buffer itself. */
static void mapped(void)
{
    cl_mem buffer = new_buffer(0, SIZE, NULL);
    int *view = clEnqueueMapBuffer(queue, buffer, 1, CL_MAP_WRITE, 0, SIZE, 0, 0, 0, 0); /* map */

    view[ITEMS] = 1; /* past-map */
    CHECK(clEnqueueUnmapMemObject(queue, buffer, view, 0, NULL, NULL));
    FILL(queue, buffer, 0, ITEMS, 0, NULL, NULL);
    finish(buffer);
}

static void *idle(void *unused)
{
    return unused;
}

/* A process may have only so many mappings, and each thread needs some. */
static void crowded(void)
{
    cl_mem *buffers = calloc((size_t)rounds, sizeof(cl_mem));
    pthread_t thread;

    for (long i = 0; i < rounds; i++)
        buffers[i] = new_buffer(0, 64, NULL);
    REQUIRE(pthread_create(&thread, NULL, idle, NULL) == 0 && pthread_join(thread, NULL) == 0);
    FILL(queue, buffers[rounds - 1], 0, 17, 0, NULL, NULL); /* crowded */
    for (long i = 0; i < rounds; i++)
        finish(buffers[i]);
    free(buffers);
}

static void borrowed(void)
{
    static _Alignas(4096) int host[COUNT];
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, host, NULL); /* borrowed */

    FILL(queue, buffer, 0, COUNT, 0, NULL, NULL);
    finish(buffer);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {{"after", after},
                                             {"before", before},
                                             {"one-byte", one_byte},
                                             {"twice", twice},
                                             {"copied", copied},
                                             {"part", part},
                                             {"gated", gated},
                                             {"queues", queues},
                                             {"threads", threads},
                                             {"polled", polled},
                                             {"cut-short", cut_short},
                                             {"never-run", never_run},
                                             {"mapped", mapped},
                                             {"read", read_only},
                                             {"far", far},
                                             {"abandoned", abandoned},
                                             {"borrowed", borrowed},
                                             {"crowded", crowded},
                                             {"backlog", backlog},
                                             {NULL, NULL}};

    return run_with_kernels(cases, argc, argv);
}
