/* SPDX-License-Identifier: MIT */
/*
 * Transfers in unusual company: behind commands that wait for the host, after a long life, in a
 * released queue, and to images. A comment marks each line that a test expects.
 */
#include "session.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#define NO_EVENTS 0, NULL, NULL

static const size_t origin[3];
static const cl_image_format rgba = {CL_RGBA, CL_UNSIGNED_INT8};
static cl_int arrays[2][COUNT];
/* Compilers give a sanitizer no check for a constant index into a named array. */
static cl_int *volatile array = arrays[0];
static cl_mem buffer;
static sem_t go;
static volatile cl_int sink;

static void download(cl_command_queue from, cl_uint count, const cl_event *waited, cl_event *event)
{
    CHECK(clEnqueueReadBuffer(from, buffer, CL_FALSE, 0, BYTES, array, count, waited, event));
}

/* ---- Correct */

static void CL_CALLBACK await_host(void *unused)
{
    (void)unused;
    sem_wait(&go);
}

static void behind_native_kernel(void)
{
    CHECK(clEnqueueNativeKernel(queue, await_host, NULL, 0, 0, NULL, NULL, NO_EVENTS));
    download(queue, NO_EVENTS);
    sem_post(&go);
    CHECK(clFinish(queue));
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void CL_CALLBACK download_with_mutex(cl_event event, cl_int status, void *unused)
{
    static cl_int other[COUNT];

    REQUIRE(event && status == CL_COMPLETE && !unused);
    pthread_mutex_lock(&mutex);
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, BYTES, other, NO_EVENTS));
    pthread_mutex_unlock(&mutex);
    sem_post(&go);
}

/* The callback may stop the one thread that runs commands. */
static void behind_callback(void)
{
    cl_event gate = clCreateUserEvent(context, NULL);
    cl_event event;

    CHECK(clEnqueueFillBuffer(queue, buffer, origin, 4, 0, BYTES, 1, &gate, &event));
    CHECK(clSetEventCallback(event, CL_COMPLETE, download_with_mutex, NULL));
    pthread_mutex_lock(&mutex);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    download(queue, NO_EVENTS);
    pthread_mutex_unlock(&mutex);
    sem_wait(&go);
    CHECK(clFinish(queue) | clReleaseEvent(event) | clReleaseEvent(gate));
}

static void cancelled(void)
{
    cl_command_queue doomed = clCreateCommandQueue(context, device, 0, NULL);
    cl_event gate = clCreateUserEvent(context, NULL);

    download(doomed, 1, &gate, NULL);
    CHECK(clSetUserEventStatus(gate, -1));
    array[5] = 1;
    CHECK(clReleaseEvent(gate) | clReleaseCommandQueue(doomed));
}

/* Each stage brings other values, while the later stages are still held back. */
static void staged(void)
{
    cl_event gates[3];
    cl_event uploads[3];

    for (size_t i = 0; i < 3; i++) {
        gates[i] = clCreateUserEvent(context, NULL);
        CHECK(
            clEnqueueFillBuffer(queue, buffer, &(size_t){i + 1}, 4, 0, BYTES, 1, &gates[i], NULL));
        download(queue, NO_EVENTS);
        CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, array, 0, NULL, &uploads[i]));
    }
    for (size_t i = 0; i < 3; i++) {
        CHECK(clSetUserEventStatus(gates[i], CL_COMPLETE) | clWaitForEvents(1, &uploads[i]));
        CHECK(clReleaseEvent(gates[i]) | clReleaseEvent(uploads[i]));
    }
}

static cl_int *map_part(cl_command_queue into, cl_bool blocks, size_t size)
{
    return clEnqueueMapBuffer(into, buffer, blocks, CL_MAP_READ, 0, size, NO_EVENTS, NULL);
}

/* The program has waited only for the second map, and uses only that. */
static void mapped_twice(void)
{
    cl_command_queue other = clCreateCommandQueue(context, device, 0, NULL);
    cl_int *pending = map_part(queue, CL_FALSE, BYTES);
    cl_int *complete = map_part(other, CL_TRUE, BYTES);

    sink = complete[5];
    CHECK(clEnqueueUnmapMemObject(queue, buffer, pending, NO_EVENTS) | clFinish(queue));
    CHECK(clEnqueueUnmapMemObject(other, buffer, complete, NO_EVENTS) | clFinish(other));
    CHECK(clReleaseCommandQueue(other));
}

static cl_mem new_lines(void *host)
{
    const cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE1D_ARRAY, .image_width = 8, .image_array_size = 4};

    return clCreateImage(context, host ? CL_MEM_COPY_HOST_PTR : 0, &rgba, &shape, host, NULL);
}

/* Its lines lie 16 elements apart, and each has 8. */
static void read_lines(cl_mem image)
{
    CHECK(clEnqueueReadImage(queue, image, CL_FALSE, origin, (size_t[]){8, 4, 1}, 0, 64, array,
                             NO_EVENTS));
}

static void between_lines(void)
{
    cl_mem image = new_lines(array);

    read_lines(image);
    sink = array[8] + array[47] + array[56];
    CHECK(clFinish(queue) | clReleaseMemObject(image));
}

static void long_life(void)
{
    enum { TIMES = 300 };
    void *blocks[TIMES];

    for (size_t i = 0; i < TIMES; i++) {
        CHECK(clReleaseMemObject(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4, array + i, NULL)));
        blocks[i] = clSVMAlloc(context, 0, 64, 0);
    }
    for (size_t i = 0; i < TIMES; i++)
        clSVMFree(context, blocks[i]);
}

static void past(void)
{
    REQUIRE(sem_init(&go, 0, 0) == 0);
    buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, array, NULL);
    behind_native_kernel();
    behind_callback();
    between_lines();
    long_life();
}

static void correct(void)
{
    past();
    staged();
    mapped_twice();
    cancelled();
    CHECK(clReleaseMemObject(buffer));
}

/* ---- Faulty */

static void last_of_many(void)
{
    for (int i = 0; i < 300; i++) {
        CHECK(clFinish(queue));
        download(queue, NO_EVENTS);
    }
    sink = array[COUNT / 3]; /* last-of-many */
    CHECK(clFinish(queue));
}

/* One call stack waits for the host many times, and then only for a long fill. */
static void after_stalls(void)
{
    enum { STALLS = 20, LARGE = 16 << 20 };
    cl_mem large = clCreateBuffer(context, 0, LARGE, NULL, NULL);

    for (int i = 0; i <= STALLS; i++) {
        CHECK(clFinish(queue));
        if (i < STALLS)
            CHECK(clEnqueueNativeKernel(queue, await_host, NULL, 0, 0, NULL, NULL, NO_EVENTS));
        else
            CHECK(clEnqueueFillBuffer(queue, large, origin, 8, 0, LARGE, NO_EVENTS));
        CHECK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, BYTES, array, NO_EVENTS));
        sem_post(&go);
    }
    sink = array[7]; /* after-stalls */
    CHECK(clFinish(queue) | clReleaseMemObject(large));
}

static void last_line(void)
{
    cl_mem image = new_lines(array);

    read_lines(image);
    sink = array[55]; /* last-line */
    CHECK(clFinish(queue) | clReleaseMemObject(image));
}

static void before_cancelled(void)
{
    cl_command_queue doomed = clCreateCommandQueue(context, device, 0, NULL);
    cl_event events[2] = {clCreateUserEvent(context, NULL)};

    download(queue, 0, NULL, &events[1]);
    download(doomed, 2, events, NULL);
    CHECK(clSetUserEventStatus(events[0], -1));
    sink = array[5]; /* before-cancelled */
    CHECK(clFinish(queue) | clReleaseEvent(events[0]) | clReleaseEvent(events[1]));
    CHECK(clReleaseCommandQueue(doomed));
}

static void beyond_first_map(void)
{
    cl_int *complete = map_part(queue, CL_TRUE, BYTES / 2);
    cl_int *pending = map_part(queue, CL_FALSE, BYTES);

    sink = pending[COUNT - 1];
    CHECK(clEnqueueUnmapMemObject(queue, buffer, complete, NO_EVENTS));
    CHECK(clEnqueueUnmapMemObject(queue, buffer, pending, NO_EVENTS) | clFinish(queue));
}

static void refilled(void)
{
    int zeros = open("/dev/zero", O_RDONLY);
    void *in = memset(malloc(BYTES), 1, BYTES);

    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, in, NO_EVENTS)); /* refilled */
    REQUIRE(read(zeros, in, BYTES) == BYTES);
    CHECK(clFinish(queue));
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, BYTES, in, NO_EVENTS));
    REQUIRE(read(zeros, in, BYTES) == BYTES); /* overwritten */
    CHECK(clFinish(queue) | close(zeros));
    free(in);
}

static void released_queue(void)
{
    cl_int *abandoned = array + COUNT;
    cl_command_queue brief = clCreateCommandQueue(context, device, 0, NULL);

    CHECK(clEnqueueReadBuffer(brief, buffer, CL_FALSE, 0, BYTES, abandoned, NO_EVENTS));
    CHECK(clReleaseCommandQueue(brief));
    sink = abandoned[9]; /* released-queue */
}

static void moved(void)
{
    int *array = calloc(1, BYTES);

    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, array, NO_EVENTS));
    array = realloc(array, 2 * BYTES); /* moved */
    CHECK(clFinish(queue));
    sink = array[9];
    free(array);
}

static void early(void)
{
    past();
    last_of_many();
    after_stalls();
    last_line();
    refilled();
    beyond_first_map();
    before_cancelled();
    moved();
    released_queue();
    CHECK(clReleaseMemObject(buffer));
}

static void too_short(void)
{
    void *bytes = calloc(1, BYTES - 4); /* for-buffer */
    void *pixels = calloc(1, 124);      /* for-image */
    void *colour = calloc(1, 12);       /* colour */
    cl_mem image = new_lines(pixels);

    buffer = clCreateBufferWithProperties(context, NULL, CL_MEM_COPY_HOST_PTR, BYTES, bytes, NULL);
    CHECK(clEnqueueFillImage(queue, image, colour, origin, (size_t[]){8, 4, 1}, NO_EVENTS));
    CHECK(clFinish(queue) | clReleaseMemObject(buffer) | clReleaseMemObject(image));
    free(bytes);
    free(pixels);
    free(colour);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"correct", correct}, {"early", early}, {"short", too_short}, {NULL, NULL}};

    return run_case(cases, argc, argv);
}
