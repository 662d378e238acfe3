/* SPDX-License-Identifier: MIT */
/* Right and wrong ways to treat OpenCL handles. A comment marks each line that a test expects. */
#include "session.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define NEW_BUFFER() clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL)

static cl_mem kept;

static void every_type(int release)
{
    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 8, 8, 0, 0, 0, 0, 0, 0, {NULL}};
    const cl_device_partition_property unit[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
    const cl_buffer_region half = {0, BYTES / 2};
    const cl_buffer_create_type region = CL_BUFFER_CREATE_TYPE_REGION;
    cl_program program = build_program();
    cl_mem whole = NEW_BUFFER();
    cl_device_id part;
    cl_kernel kernel;
    cl_event marker;

    cl_mem sub = clCreateSubBuffer(whole, 0, region, &half, NULL);         /* sub-buffer */
    cl_mem image = clCreateImage(context, 0, &format, &shape, NULL, NULL); /* image */
    cl_sampler sampler =
        clCreateSamplerWithProperties(context, (cl_ulong[]){0}, NULL); /* sampler */
    cl_event gate = clCreateUserEvent(context, NULL);                  /* user-event */
    void *svm = clSVMAlloc(context, CL_MEM_READ_WRITE, BYTES, 0);      /* svm */
    CHECK(clCreateSubDevices(device, unit, 1, &part, NULL));           /* sub-device */
    CHECK(clCreateKernelsInProgram(program, 1, &kernel, NULL));        /* kernels */
    cl_kernel twin = clCloneKernel(kernel, NULL);                      /* clone */
    CHECK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker));       /* marker */
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queue));
    if (release) {
        CHECK(clReleaseMemObject(sub) | clReleaseMemObject(image) | clReleaseSampler(sampler));
        CHECK(clReleaseEvent(gate) | clReleaseEvent(marker) | clReleaseDevice(part));
        CHECK(clReleaseKernel(kernel) | clReleaseKernel(twin));
        clSVMFree(context, svm);
    }
    CHECK(clReleaseMemObject(whole) | clReleaseProgram(program));
}

static void release_all(void)
{
    every_type(1);
}

static void release_none(void)
{
    every_type(0);
}

static void map(int unmap)
{
    cl_mem mem = NEW_BUFFER();
    void *at = clEnqueueMapBuffer(queue, mem, 1, CL_MAP_READ, 0, 64, 0, 0, 0, 0); /* map */

    if (unmap)
        CHECK(clEnqueueUnmapMemObject(queue, mem, at, 0, NULL, NULL));
    CHECK(clFinish(queue) | clReleaseMemObject(mem));
}

static void unmapped(void)
{
    map(1);
}

static void still_mapped(void)
{
    map(0);
}

/* The sub-buffer keeps the buffer alive in the driver, so the misuse does not crash. */
static void misuse(int release)
{
    const cl_buffer_region half = {0, BYTES / 2};
    cl_mem mem = NEW_BUFFER();
    cl_mem sub = clCreateSubBuffer(mem, 0, CL_BUFFER_CREATE_TYPE_REGION, &half, NULL);
    size_t size;

    clReleaseMemObject(mem); /* last-release */
    if (release) {
        clReleaseMemObject(mem); /* over-release */
        clReleaseMemObject(sub);
        return;
    }
    clGetMemObjectInfo(mem, CL_MEM_SIZE, sizeof size, &size, NULL); /* stale-use */
    clReleaseMemObject(sub);
}

static void over_release(void)
{
    misuse(1);
}

static void stale_use(void)
{
    misuse(0);
}

static void queried_reference(void)
{
    cl_context other = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_mem mem = clCreateBuffer(other, 0, BYTES, NULL, NULL);

    CHECK(clReleaseContext(other));
    CHECK(clGetMemObjectInfo(mem, CL_MEM_CONTEXT, sizeof(cl_context), &other, NULL));
    CHECK(clRetainContext(other) | clReleaseMemObject(mem) | clReleaseContext(other));
}

static void CL_CALLBACK release_event(cl_event event, cl_int status, void *done)
{
    CHECK(status | clReleaseEvent(event));
    __atomic_store_n((int *)done, 1, __ATOMIC_RELEASE);
}

static void released_in_callback(void)
{
    static int done;
    cl_event event;

    CHECK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &event));
    CHECK(clSetEventCallback(event, CL_COMPLETE, release_event, &done) | clFinish(queue));
    while (!__atomic_load_n(&done, __ATOMIC_ACQUIRE))
        usleep(1000);
}

static void churn(void)
{
    for (long i = 0; i < rounds; i++)
        CHECK(clReleaseMemObject(NEW_BUFFER()));
}

static void *churn_and_leak(void *unused)
{
    churn();
    REQUIRE(NEW_BUFFER() != unused); /* thread */
    return NULL;
}

static void threads(void)
{
    pthread_t workers[8];

    for (int i = 0; i < 8; i++)
        REQUIRE(pthread_create(&workers[i], NULL, churn_and_leak, NULL) == 0);
    for (int i = 0; i < 8; i++)
        pthread_join(workers[i], NULL);
}

static void *only_churn(void *unused)
{
    churn();
    return unused;
}

static void crowd(void)
{
    pthread_t workers[16];

    for (int i = 0; i < 16; i++)
        REQUIRE(pthread_create(&workers[i], NULL, only_churn, NULL) == 0);
    for (int i = 0; i < 16; i++)
        pthread_join(workers[i], NULL);
}

static void forked(void)
{
    cl_mem mem = NEW_BUFFER();

    if (fork() == 0)
        exit(0);
    wait(NULL);
    CHECK(clReleaseMemObject(mem));
}

static void release_kept(void)
{
    clReleaseMemObject(kept);
}

static void singleton(void)
{
    kept = NEW_BUFFER(); /* singleton */
}

static void first_caller(void)
{
    singleton();
}

static void second_caller(void)
{
    singleton();
}

/* The two stacks have one stack pointer, and the same inner frames. */
static void alternate(void)
{
    for (long i = 0; i < rounds; i++)
        (i % 3 ? first_caller : second_caller)();
}

static void released_at_exit(void)
{
    singleton();
    atexit(release_kept);
}

static void killed(void)
{
    singleton();
    raise(SIGKILL);
}

static void keeps_errno(void)
{
    errno = EDOM;
    CHECK(clRetainContext(context) | clReleaseContext(context));
    REQUIRE(errno == EDOM);
}

static void pile_up(void)
{
    cl_mem *pile = calloc((size_t)rounds, sizeof(cl_mem));

    for (long i = 0; i < rounds; i++) {
        pile[i] = NEW_BUFFER(); /* pile */
        usleep(10000);
    }
    for (long i = 0; i < rounds; i++)
        CHECK(clReleaseMemObject(pile[i]));
    free(pile);
}

static void queues(void)
{
    for (long i = 0; i < rounds; i++) {
        CHECK(clReleaseCommandQueue(clCreateCommandQueue(context, device, 0, NULL))); /* queues */
        usleep(10000);
    }
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"release-all", release_all},
        {"release-none", release_none},
        {"unmapped", unmapped},
        {"still-mapped", still_mapped},
        {"over-release", over_release},
        {"stale-use", stale_use},
        {"queried-reference", queried_reference},
        {"released-in-callback", released_in_callback},
        {"churn", churn},
        {"threads", threads},
        {"crowd", crowd},
        {"forked", forked},
        {"singleton", singleton},
        {"alternate", alternate},
        {"released-at-exit", released_at_exit},
        {"killed", killed},
        {"errno", keeps_errno},
        {"pile-up", pile_up},
        {"queues", queues},
        {NULL, NULL},
    };

    return run_case(cases, argc, argv);
}
