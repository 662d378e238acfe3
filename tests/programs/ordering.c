/* SPDX-License-Identifier: MIT */
/*
 * Commands in several queues, and maps. Each case is correct with 0 as its second argument, and
 * has one fault with 1. The marks are the line to fix, and with "-other" the second call.
 */
#include "session.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <unistd.h>

#define FAULTY (rounds == 1)
#define NO_EVENTS 0, NULL, NULL
#define UNLESS_FAULTY(event) !FAULTY, FAULTY ? NULL : &(event)
#define LAUNCH(in, kernel, ...) \
    CHECK(clEnqueueNDRangeKernel(in, kernel, 1, NULL, (size_t[]){COUNT / 2}, NULL, __VA_ARGS__))
#define UPLOAD(in, buffer, ...) \
    CHECK(clEnqueueWriteBuffer(in, buffer, 0, 0, BYTES, zeros, __VA_ARGS__))
#define DOWNLOAD(in, buffer, ...) \
    CHECK(clEnqueueReadBuffer(in, buffer, 1, 0, BYTES, back, __VA_ARGS__))
#define FILL(in, buffer, at, size, ...) \
    CHECK(clEnqueueFillBuffer(in, buffer, zeros, 4, at, size, __VA_ARGS__))
#define STRIP(in, origin, region) \
    CHECK(clEnqueueCopyBufferRect(in, b, a, origin, origin, region, 64, 0, 64, 0, NO_EVENTS))
#define MAP(buffer, flags, size) \
    clEnqueueMapBuffer(queue, buffer, 1, flags, 0, size, NO_EVENTS, NULL)
#define MAP_LATER(buffer, flags) \
    clEnqueueMapBuffer(queue, buffer, 0, flags, 0, BYTES, NO_EVENTS, NULL)
#define UNMAP(buffer, view) CHECK(clEnqueueUnmapMemObject(queue, buffer, view, NO_EVENTS))

static cl_command_queue second, third, loose;
static cl_program program;
static cl_kernel copy;
static cl_mem a, b, c;
static cl_event event;
static cl_int zeros[COUNT], back[COUNT];
static sem_t called;

static cl_mem filled(cl_mem_flags flags)
{
    return clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, BYTES, zeros, NULL); /* creation */
}

static void replace(cl_mem *buffer, cl_mem other)
{
    CHECK(clReleaseMemObject(*buffer));
    *buffer = other;
}

/* Given any options, POCL does not describe a kernel's arguments. */
static cl_kernel bound(cl_mem from, cl_mem to)
{
    const char *source = "kernel void copy(global const int *from, /* or, */ global int *to)\n"
                         "{ to[get_global_id(0)] = from[get_global_id(0)]; }";

    /* Then no declaration can be found in the source. */
    if (getenv("HIDE_KERNEL"))
        source = "#define NAME copy\nkernel void NAME(global const int *from, global int *to) {}";
    if (!program) {
        program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
        CHECK(clBuildProgram(program, 1, &device, getenv("BUILD_OPTIONS"), NULL, NULL));
        copy = clCreateKernel(program, "copy", NULL);
    }
    if (from)
        CHECK(clSetKernelArg(copy, 0, sizeof(cl_mem), &from));
    if (to)
        CHECK(clSetKernelArg(copy, 1, sizeof(cl_mem), &to));
    return copy;
}

static void finish_all(void)
{
    CHECK(clFinish(queue) | clFinish(second) | clFinish(third) | clFinish(loose));
}

static void frames(void)
{
    for (int frame = 0; frame < 5; frame++) {
        UPLOAD(queue, a, NO_EVENTS); /* frames-other */
        UPLOAD(queue, b, NO_EVENTS);
        if (!FAULTY)
            CHECK(clFinish(queue));
        LAUNCH(second, bound(a, c), NO_EVENTS); /* frames */
        DOWNLOAD(third, b, NO_EVENTS);
        CHECK(clFinish(second));
    }
}

static void joined(void)
{
    cl_event both;

    UPLOAD(queue, a, 0, NULL, &event); /* joined-other */
    UPLOAD(loose, b, 0, NULL, &both);
    CHECK(clEnqueueBarrierWithWaitList(third, 2, (cl_event[]){event, both}, NULL));
    CHECK(clReleaseEvent(both) | clEnqueueMarkerWithWaitList(third, 0, NULL, &both));
    CHECK(clFlush(queue) | clFlush(loose) | clFlush(third));
    DOWNLOAD(second, a, UNLESS_FAULTY(both), NULL); /* joined */
    DOWNLOAD(second, b, NO_EVENTS);
    CHECK(clReleaseEvent(both));
}

static void polled(void)
{
    cl_int status = CL_QUEUED;

    UPLOAD(queue, a, 0, NULL, &event); /* polled-other */
    CHECK(clFlush(queue));
    for (; !FAULTY && status != CL_COMPLETE; sched_yield())
        CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, 4, &status, NULL));
    DOWNLOAD(second, a, NO_EVENTS); /* polled */
}

static void gated(void)
{
    event = clCreateUserEvent(context, NULL);
    FILL(second, a, 0, BYTES, 1, &event, NULL); /* gated-other */
    UPLOAD(queue, a, NO_EVENTS);                /* gated */
    if (!FAULTY)
        CHECK(clFinish(queue));
    CHECK(clSetUserEventStatus(event, CL_COMPLETE));
}

static void CL_CALLBACK post(cl_mem buffer, void *data)
{
    (void)buffer;
    sem_post(data);
}

static void destroyed(void)
{
    cl_mem brief = filled(0);

    CHECK(clSetMemObjectDestructorCallback(brief, post, &called));
    CHECK(clEnqueueReadBuffer(queue, brief, 0, 0, BYTES, back, NO_EVENTS)); /* destroyed-other */
    if (!FAULTY)
        CHECK(clFlush(queue) | clReleaseMemObject(brief) | sem_wait(&called));
    DOWNLOAD(second, a, NO_EVENTS); /* destroyed */
    if (FAULTY)
        CHECK(clReleaseMemObject(brief));
}

static void columns(void)
{
    const size_t origin[] = {0, 0, 0};
    const size_t left[] = {FAULTY ? 33 : 32, 64, 1};
    const size_t beside[] = {32, 0, 0};
    const size_t right[] = {32, 64, 1};

    STRIP(queue, origin, left);   /* columns-other */
    STRIP(second, beside, right); /* columns */
}

static void image(void)
{
    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE1D_BUFFER, COUNT, .buffer = a};
    const size_t origin[] = {FAULTY ? 15 : 16, 0, 0};
    const size_t region[] = {8, 1, 1};

    replace(&c, clCreateImage(context, 0, &format, &shape, NULL, NULL));
    FILL(queue, a, 0, 64, NO_EVENTS); /* image-other */
    CHECK(clEnqueueReadImage(second, c, 1, origin, region, 0, 0, back, NO_EVENTS)); /* image */
}

static void relay(void)
{
    CHECK(clEnqueueReadBuffer(queue, a, 0, 0, BYTES, zeros, 0, NULL, &event)); /* relay-other */
    CHECK(clFlush(queue));
    UPLOAD(second, b, UNLESS_FAULTY(event), NULL); /* relay */
}

static void lent(void)
{
    replace(&a, clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, back, NULL));
    FILL(queue, a, 0, BYTES, 0, NULL, &event); /* lent-other */
    CHECK(clFlush(queue));
    DOWNLOAD(second, b, UNLESS_FAULTY(event), NULL); /* lent */
}

static void result(void)
{
    LAUNCH(queue, bound(a, b), NO_EVENTS);       /* result-other */
    DOWNLOAD(second, FAULTY ? b : a, NO_EVENTS); /* result */
}

static void write_only(void)
{
    replace(&b, filled(CL_MEM_WRITE_ONLY));
    LAUNCH(queue, bound(a, b), 0, NULL, &event); /* write_only-other */
    CHECK(clFlush(queue));
    DOWNLOAD(second, b, UNLESS_FAULTY(event), NULL); /* write_only */
}

static void halves(void)
{
    LAUNCH(queue, bound(a, b), NO_EVENTS); /* halves-other */
    FILL(second, a, FAULTY ? 0 : BYTES / 2, FAULTY ? BYTES : BYTES / 2, NO_EVENTS); /* halves */
}

/* A buffer that has contents already may be one that both kernels only read. */
static void produced(void)
{
    if (FAULTY)
        replace(&b, clCreateBuffer(context, 0, BYTES, NULL, NULL));
    LAUNCH(queue, bound(a, b), NO_EVENTS);  /* produced-other */
    LAUNCH(second, bound(b, c), NO_EVENTS); /* produced */
}

static void shared_out(void)
{
    const size_t half = COUNT / 2;
    const size_t *at = FAULTY ? NULL : &half;

    replace(&b, filled(CL_MEM_WRITE_ONLY));
    LAUNCH(queue, bound(a, b), NO_EVENTS); /* shared_out-other */
    CHECK(clEnqueueNDRangeKernel(second, copy, 1, at, &half, NULL, NO_EVENTS)); /* shared_out */
}

static void pooled(void)
{
    char *pool = clSVMAlloc(context, CL_MEM_WRITE_ONLY, BYTES, 0);
    char *half = pool + BYTES / 2;

    CHECK(clSetKernelArgSVMPointer(bound(a, NULL), 1, pool));
    LAUNCH(queue, copy, NO_EVENTS);
    CHECK(clSetKernelArgSVMPointer(copy, 1, half));
    LAUNCH(second, copy, 0, NULL, &event); /* pooled-other */
    CHECK(clFlush(second));
    if (!FAULTY)
        CHECK(clWaitForEvents(1, &event));
    CHECK(clEnqueueSVMMemcpy(third, 1, back, half, BYTES / 2, NO_EVENTS)); /* pooled */
    finish_all();
    clSVMFree(context, pool);
}

static void mapped(void)
{
    void *view = MAP(a, FAULTY ? CL_MAP_WRITE : CL_MAP_READ, BYTES); /* mapped-other */

    LAUNCH(queue, bound(a, b), NO_EVENTS); /* mapped */
    DOWNLOAD(queue, a, NO_EVENTS);
    UNMAP(a, view);
}

static void never_unmapped(void)
{
    void *view = MAP(a, CL_MAP_WRITE, 64); /* never_unmapped-other */

    FILL(queue, a, 64, 64, NO_EVENTS);
    if (!FAULTY)
        UNMAP(a, view);
    FILL(queue, a, 0, 64, NO_EVENTS); /* never_unmapped */
}

static void unmapped_late(void)
{
    void *view = MAP(a, CL_MAP_WRITE, BYTES); /* unmapped_late-other */

    LAUNCH(second, bound(FAULTY ? a : c, b), NO_EVENTS); /* unmapped_late */
    UNMAP(a, view);
}

static void unmap_elsewhere(void)
{
    void *view = MAP(a, CL_MAP_WRITE, BYTES);

    CHECK(clEnqueueUnmapMemObject(queue, a, view, 0, NULL, &event)); /* unmap_elsewhere-other */
    CHECK(clFlush(queue));
    DOWNLOAD(second, a, UNLESS_FAULTY(event), NULL); /* unmap_elsewhere */
}

static void staged(void)
{
    void *staging = MAP(a, CL_MAP_WRITE, BYTES);

    CHECK(clEnqueueWriteBuffer(second, b, 0, 0, BYTES, staging, NO_EVENTS)); /* staged-other */
    if (!FAULTY)
        CHECK(clFinish(second));
    /* The gate keeps the memory there until the upload is over. */
    event = clCreateUserEvent(context, NULL);
    CHECK(clEnqueueUnmapMemObject(queue, a, staging, 1, &event, NULL)); /* staged */
    CHECK(clFlush(second) | usleep(FAULTY ? 100000 : 0) | clSetUserEventStatus(event, CL_COMPLETE));
}

static void arriving(void)
{
    cl_command_queue in = FAULTY ? second : queue;
    void *view = MAP_LATER(a, CL_MAP_READ); /* arriving-other */

    CHECK(clEnqueueWriteBuffer(in, b, 0, 0, BYTES, view, NO_EVENTS)); /* arriving */
    finish_all();
    UNMAP(a, view);
}

static void read_map(void)
{
    cl_int *staging = MAP(b, CL_MAP_READ, BYTES);
    cl_int *view = MAP_LATER(a, CL_MAP_READ); /* read_map-other */

    CHECK(clEnqueueFillBuffer(queue, c, &(cl_int){7}, 4, 0, BYTES, NO_EVENTS));
    CHECK(clEnqueueReadBuffer(queue, c, 1, 0, BYTES, staging, NO_EVENTS));
    if (FAULTY)
        view[COUNT - 1] = 1;
    UNMAP(a, view); /* read_map */
    UNMAP(b, staging);
}

static void freed(void)
{
    void *blocks[] = {clSVMAlloc(context, 0, BYTES, 0), clSVMAlloc(context, 0, BYTES, 0)};

    CHECK(clEnqueueSVMMemcpy(queue, 0, blocks[0], blocks[1], BYTES, NO_EVENTS)); /* freed-other */
    CHECK(clFlush(queue));
    if (FAULTY)
        usleep(100000);
    else
        CHECK(clFinish(queue));
    clSVMFree(context, blocks[0]); /* freed */
    clSVMFree(context, blocks[1]);
}

/* The program takes the download for a sign that the upload's source is free again. */
static void reused(void)
{
    UPLOAD(queue, a, NO_EVENTS);
    CHECK(clEnqueueCopyBuffer(queue, a, b, 0, 0, BYTES, 0, NULL, &event)); /* reused-other */
    CHECK(clFlush(queue));
    DOWNLOAD(second, b, UNLESS_FAULTY(event), NULL); /* reused */
    zeros[COUNT / 2]++;
}

static void *fill_and_open(void *gate)
{
    usleep(50000);
    FILL(queue, a, 0, BYTES, NO_EVENTS);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    return NULL;
}

/* Correct: another thread enqueues behind a call that is still blocked. */
static void blocked(void)
{
    pthread_t thread;

    event = clCreateUserEvent(context, NULL);
    REQUIRE(!pthread_create(&thread, NULL, fill_and_open, event));
    DOWNLOAD(queue, a, 1, &event, NULL);
    pthread_join(thread, NULL);
}

static void CL_CALLBACK post_natively(void *unused)
{
    (void)unused;
    sem_post(&called);
}

/* Correct, by means that the tracker does not follow. */
static void signalled(void)
{
    UPLOAD(queue, a, NO_EVENTS);
    CHECK(clEnqueueNativeKernel(queue, post_natively, NULL, 0, 0, NULL, NULL, NO_EVENTS));
    CHECK(clFlush(queue) | sem_wait(&called));
    DOWNLOAD(second, a, NO_EVENTS); /* signalled */
}

static void two_faults(void)
{
    UPLOAD(queue, a, NO_EVENTS);
    CHECK(clEnqueueCopyBuffer(second, a, b, 0, 0, BYTES, NO_EVENTS)); /* first-fault */
    DOWNLOAD(third, b, NO_EVENTS);                                    /* second-fault */
}

static void download(cl_mem buffer)
{
    CHECK(clEnqueueReadBuffer(second, buffer, 1, 0, BYTES, back, NO_EVENTS));
}

/* Always faulty. With 1 another line lacks a wait too, and with 2 another caller of the first. */
static void spreading(void)
{
    UPLOAD(queue, a, NO_EVENTS);
    UPLOAD(queue, b, NO_EVENTS);
    download(a);
    if (rounds == 1)
        DOWNLOAD(third, b, NO_EVENTS);
    if (rounds == 2)
        download(a);
}

static void failures(void)
{
    const size_t sizes[] = {100, 7};
    cl_mem none = clCreateBuffer(context, 0, 0, NULL, NULL); /* empty */

    clEnqueueReadBuffer(queue, none, 1, 0, BYTES, back, NO_EVENTS);
    clEnqueueReadBuffer(queue, a, 1, 64, BYTES, back, NO_EVENTS);                   /* beyond */
    clEnqueueNDRangeKernel(queue, bound(a, NULL), 1, NULL, sizes, NULL, NO_EVENTS); /* unset */
    clSetKernelArg(copy, 1, 4, &b);                                                 /* narrow */
    clEnqueueNDRangeKernel(queue, copy, 1, NULL, sizes, NULL, NO_EVENTS);
    clEnqueueNDRangeKernel(queue, bound(a, b), 1, NULL, sizes, sizes + 1, NO_EVENTS); /* uneven */
    clGetDeviceInfo(device, 0, 0, NULL, NULL);
}

/* Each failure has a consequence, and then an unrelated failure with the same status. */
static void aftermath(void)
{
    const char *source = "kernel void broken(";
    const size_t size = 1;
    cl_program failed = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    cl_program unbuilt = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    cl_event lost = NULL;

    clEnqueueUnmapMemObject(queue, a, MAP(a, CL_MAP_READ, 2 * BYTES), NO_EVENTS); /* after-map */
    clEnqueueReadBuffer(queue, a, 1, 64, BYTES, back, 0, NULL, &lost);            /* after-read */
    clEnqueueReadBuffer(queue, a, 1, 0, BYTES, back, 1, &lost, NULL);
    clEnqueueReadBuffer(queue, a, 1, 0, BYTES, back, 1, NULL, NULL); /* after-list */
    clSetKernelArg(bound(NULL, NULL), 0, 4, &a);                     /* after-argument */
    clEnqueueNDRangeKernel(queue, copy, 1, NULL, &size, NULL, NO_EVENTS);
    bound(a, NULL);
    clEnqueueNDRangeKernel(queue, copy, 1, NULL, &size, NULL, NO_EVENTS); /* after-unset */
    clBuildProgram(failed, 1, &device, "-no-such-option", NULL, NULL);    /* after-build */
    clCreateKernel(failed, "broken", NULL);
    clCreateKernel(unbuilt, "broken", NULL); /* after-unbuilt */
    CHECK(clReleaseProgram(failed) | clReleaseProgram(unbuilt));
}

/* After many commands in its only queue, the program makes another, perhaps with one unfinished. */
static void late_queue(void)
{
    a = filled(0);
    for (int i = 0; i < 5000; i++)
        FILL(queue, a, 0, 4, NO_EVENTS);
    void *view = MAP(a, CL_MAP_WRITE, 64);
    FILL(queue, a, 0, 4, NO_EVENTS); /* late-mapped */
    UNMAP(a, view);
    FILL(queue, a, 0, 4, 0, NULL, &event);
    if (!FAULTY)
        CHECK(clFinish(queue));
    second = clCreateCommandQueue(context, device, 0, NULL); /* late-queue */
    DOWNLOAD(second, a, 1, &event, NULL);
    UPLOAD(queue, a, NO_EVENTS);
    DOWNLOAD(second, a, NO_EVENTS); /* late-unordered */
    CHECK(clFinish(queue) | clReleaseCommandQueue(second));
    CHECK(clReleaseEvent(event) | clReleaseMemObject(a));
}

static void (*chosen)(void);

static void in_session(void)
{
    second = clCreateCommandQueue(context, device, 0, NULL); /* second */
    third = clCreateCommandQueue(context, device, 0, NULL);
    loose = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    /* A driver need not have out-of-order queues. */
    loose = loose ? loose : clCreateCommandQueue(context, device, 0, NULL);
    REQUIRE(second && third && loose && !sem_init(&called, 0, 0));
    a = filled(0), b = filled(0), c = filled(0);
    chosen();
    finish_all();
    CHECK(clReleaseMemObject(a) | clReleaseMemObject(b) | clReleaseMemObject(c));
    CHECK(clReleaseCommandQueue(second) | clReleaseCommandQueue(third) |
          clReleaseCommandQueue(loose));
    if (event)
        CHECK(clReleaseEvent(event));
    if (program)
        CHECK(clReleaseKernel(copy) | clReleaseProgram(program));
}

int main(int argc, char **argv)
{
#define CASE(name)  \
    {               \
#name, name \
    }
    static const struct test_case cases[] = {
        CASE(frames),         CASE(joined),          CASE(polled),
        CASE(gated),          CASE(destroyed),       CASE(columns),
        CASE(image),          CASE(relay),           CASE(lent),
        CASE(result),         CASE(write_only),      CASE(halves),
        CASE(produced),       CASE(shared_out),      CASE(mapped),
        CASE(never_unmapped), CASE(unmap_elsewhere), CASE(read_map),
        CASE(freed),          CASE(reused),          CASE(blocked),
        CASE(signalled),      CASE(two_faults),      CASE(staged),
        CASE(arriving),       CASE(pooled),          CASE(unmapped_late),
        CASE(aftermath),      CASE(spreading),       CASE(failures)};

    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++)
        chosen = strcmp(argv[1], cases[i].name) == 0 ? cases[i].run : chosen;
    const struct test_case ways[] = {
        {"late_queue", late_queue}, {chosen ? argv[1] : NULL, in_session}, {NULL, NULL}};
    return run_case(ways, argc, argv);
}
