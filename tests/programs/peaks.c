/* SPDX-License-Identifier: MIT */
/* Ways to hold device memory. Sizes are multiples of UNIT. */
#include "session.h"

#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#define UNIT ((size_t)1 << 16)
#define THREADS 4

static cl_mem allocate(size_t units)
{
    return clCreateBuffer(context, 0, units * UNIT, NULL, NULL); /* allocate */
}

static void fill(cl_mem buffer)
{
    CHECK(clEnqueueFillBuffer(queue, buffer, &(int){0}, sizeof(int), 0, BYTES, 0, NULL, NULL));
}

static void filter(size_t units)
{
    cl_mem scratch = allocate(units); /* scratch */

    if (scratch) {
        fill(scratch);
        CHECK(clReleaseMemObject(scratch));
    }
}

static void helpers(void)
{
    filter(12);                 /* the largest, but gone by the peak */
    cl_mem idle = allocate(2);  /* idle */
    cl_mem never = allocate(3); /* never */
    cl_mem busy = allocate(5);  /* busy */
    cl_program program = build_program();
    cl_kernel kernel = clCreateKernel(program, "inc", NULL);

    fill(idle);
    fill(busy);
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &busy));
    filter((size_t)rounds + 4);
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
    CHECK(clFinish(queue));
    CHECK(clReleaseKernel(kernel) | clReleaseProgram(program));
    CHECK(clReleaseMemObject(idle) | clReleaseMemObject(never) | clReleaseMemObject(busy));
}

static void kinds(void)
{
    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 128, .image_height = 128};
    cl_context other = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_mem image = clCreateImage(other, 0, &format, &shape, NULL, NULL); /* image */
    cl_mem whole = clCreateBuffer(context, 0, 2 * UNIT, NULL, NULL);     /* whole */
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){0, UNIT}, NULL);
    shape = (cl_image_desc){
        .image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 16, .buffer = whole};
    cl_mem view = clCreateImage(context, 0, &format, &shape, NULL, NULL);

    CHECK(clReleaseMemObject(view) | clReleaseMemObject(whole));
    void *block = clSVMAlloc(context, 0, 4 * UNIT, 0); /* block */
    cl_mem alias = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4 * UNIT, block, NULL);
    CHECK(clReleaseMemObject(alias));
    REQUIRE(!clSVMAlloc(context, 0, UNIT, 3));
    fill(part);
    CHECK(clFinish(queue) | clReleaseMemObject(part));
    CHECK(clReleaseMemObject(allocate(2)));
    clSVMFree(context, block);
    CHECK(clReleaseMemObject(image) | clReleaseContext(other));
}

static void two_devices(void)
{
    cl_device_id devices[2];

    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, NULL));
    cl_context other = clCreateContext(NULL, 1, &devices[1], NULL, NULL, NULL);
    cl_mem far = clCreateBuffer(other, 0, 3 * UNIT, NULL, NULL);
    CHECK(clReleaseMemObject(allocate(2)) | clReleaseMemObject(far) | clReleaseContext(other));
}

static void *churn(void *barrier)
{
    for (int i = 0; i < 500; i++)
        CHECK(clReleaseMemObject(allocate(1)));
    cl_mem kept = allocate(2);
    pthread_barrier_wait(barrier);
    CHECK(clReleaseMemObject(kept));
    return NULL;
}

static void threads(void)
{
    pthread_t all[THREADS];
    pthread_barrier_t barrier;

    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&all[i], NULL, churn, &barrier) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
}

/* With 0 rounds, it dies of the failure. */
static void exhausted(void)
{
    cl_mem probed = allocate(6);
    REQUIRE(!clCreateBuffer(context, 0, UNIT << 31, NULL, NULL) && !clReleaseMemObject(probed));
    cl_mem held = allocate(5); /* held */

    filter((size_t)1 << 30);
    if (!rounds)
        raise(SIGKILL);
    CHECK(clReleaseMemObject(allocate(9)) | clReleaseMemObject(held));
}

/* POCL allocates a buffer at its first use, and aborts if it cannot. */
static void limited(void)
{
    cl_mem small = allocate(1); /* small */

    fill(small);
    CHECK(clFinish(queue));
    cl_mem large = allocate(2048); /* large */
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){0, 0}) == 0);
    fill(large);
}

static void slow(void)
{
    cl_mem early = allocate(1); /* early */

    usleep(100000);
    cl_mem late = allocate(2); /* late */
    usleep(100000);
    CHECK(clReleaseMemObject(early) | clReleaseMemObject(late));
}

static void frames(void)
{
    for (int frame = 1; frame <= 100; frame++) {
        cl_mem buffer = clCreateBuffer(context, 0, BYTES, NULL, NULL); /* frame */
        if (frame == 51)
            CHECK(clRetainMemObject(buffer));
        clFlush(frame >= 12 ? NULL : queue); /* flush */
        CHECK(clReleaseMemObject(buffer));
    }
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"helpers", helpers}, {"kinds", kinds},         {"two_devices", two_devices},
        {"threads", threads}, {"exhausted", exhausted}, {"limited", limited},
        {"slow", slow},       {"frames", frames},       {NULL, NULL}};

    return run_case(cases, argc, argv);
}
