/* SPDX-License-Identifier: MIT */
/* Correct programs for the benchmark, with as many commands, queues or buffers as they are told. */
#include "session.h"

#define NO_EVENTS 0, NULL, NULL
#define FILL(in, buffer, at, ...) \
    CHECK(clEnqueueFillBuffer(in, buffer, &pattern, 4, at, 4, __VA_ARGS__))
#define COPY(in, from, to, size, ...) \
    CHECK(clEnqueueCopyBuffer(in, from, to, 0, 0, size, __VA_ARGS__))
#define COUNT_OF(type) calloc((size_t)rounds, sizeof(type))

static const cl_int pattern;

static cl_mem new_buffer(size_t size)
{
    return clCreateBuffer(context, 0, size, NULL, NULL);
}

static cl_command_queue new_queue(cl_command_queue_properties properties)
{
    return clCreateCommandQueue(context, device, properties, NULL);
}

/* Nothing is awaited until the end. Each command has a tile of its own, in one of two queues. */
static void tiles_behind(cl_event gate)
{
    cl_command_queue queues[] = {queue, new_queue(0)};
    cl_mem buffer = new_buffer(4 * (size_t)rounds);

    for (size_t i = 0; i < (size_t)rounds; i++) {
        cl_uint waits = gate && i < 2;
        FILL(queues[i % 2], buffer, 4 * i, waits, waits ? &gate : NULL, NULL);
    }
    if (gate)
        CHECK(clSetUserEventStatus(gate, CL_COMPLETE) | clReleaseEvent(gate));
    CHECK(clFinish(queues[0]) | clFinish(queues[1]));
    CHECK(clReleaseMemObject(buffer) | clReleaseCommandQueue(queues[1]));
}

static void tiles(void)
{
    tiles_behind(NULL);
}

static void held(void)
{
    tiles_behind(clCreateUserEvent(context, NULL));
}

/* Independent commands in an out-of-order queue, and one in another that waits for them all. */
static void fan(void)
{
    cl_command_queue loose = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem buffer = new_buffer(4 * (size_t)rounds);
    cl_mem copy = new_buffer(4 * (size_t)rounds);
    cl_event *events = COUNT_OF(cl_event);

    for (size_t i = 0; i < (size_t)rounds; i++)
        FILL(loose, buffer, 4 * i, 0, NULL, &events[i]);
    CHECK(clFlush(loose));
    COPY(queue, buffer, copy, 4 * (size_t)rounds, (cl_uint)rounds, events, NULL);
    CHECK(clFinish(queue));
    for (long i = 0; i < rounds; i++)
        CHECK(clReleaseEvent(events[i]));
    CHECK(clReleaseMemObject(buffer) | clReleaseMemObject(copy) | clReleaseCommandQueue(loose));
    free(events);
}

/* Each buffer gets ten copies of one table, in a queue of its own or in one of two. */
static void spread(long queue_count)
{
    cl_command_queue *queues = COUNT_OF(cl_command_queue);
    cl_mem *buffers = COUNT_OF(cl_mem);
    cl_mem table = new_buffer(64);

    for (long i = 0; i < rounds; i++) {
        queues[i] = i < queue_count ? new_queue(0) : queues[i % queue_count];
        buffers[i] = new_buffer(64);
    }
    for (long i = 0; i < 10 * rounds; i++)
        COPY(queues[i % rounds], table, buffers[i % rounds], 64, NO_EVENTS);
    for (long i = 0; i < queue_count; i++)
        CHECK(clFinish(queues[i]) | clReleaseCommandQueue(queues[i]));
    for (long i = 0; i < rounds; i++)
        CHECK(clReleaseMemObject(buffers[i]));
    CHECK(clReleaseMemObject(table));
    free(queues);
    free(buffers);
}

static void queues(void)
{
    spread(rounds);
}

static void buffers(void)
{
    spread(2);
}

/* Each frame has a new buffer and a new part of an array, and only one of its queues is awaited. */
static void frames(void)
{
    static char array[1 << 20];
    cl_command_queue uploads = new_queue(0);

    for (long i = 0; i < rounds; i++) {
        cl_mem buffer = new_buffer(64);
        cl_event sent;
        char *part = array + i % (long)(sizeof array - 128);
        CHECK(clEnqueueWriteBuffer(uploads, buffer, CL_FALSE, 0, 64, part, 0, NULL, &sent));
        CHECK(clFlush(uploads));
        CHECK(clEnqueueReadBuffer(queue, buffer, i % 16 == 15, 0, 64, array + sizeof array - 64, 1,
                                  &sent, NULL));
        CHECK(clReleaseEvent(sent) | clReleaseMemObject(buffer));
    }
    CHECK(clFinish(queue) | clReleaseCommandQueue(uploads));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"tiles", tiles},     {"held", held},     {"fan", fan}, {"queues", queues},
        {"buffers", buffers}, {"frames", frames}, {NULL, NULL}};

    return run_case(cases, argc, argv);
}
