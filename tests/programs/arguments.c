/* SPDX-License-Identifier: MIT */
/* Faults that only the driver trips over. A comment marks each line that a test expects. */
#include "session.h"

static void uninitialised_size(void)
{
    size_t *size = malloc(sizeof *size); /* unset */
    cl_mem mem = clCreateBuffer(context, 0, 64 + (*size & 1), NULL, NULL);

    CHECK(clReleaseMemObject(mem));
    free(size);
}

static void uninitialised_local(void)
{
    volatile size_t size;
    cl_mem mem = clCreateBuffer(context, 0, 64 + (size & 1), NULL, NULL); /* unset-local */

    CHECK(clReleaseMemObject(mem));
}

static void kernel_overrun(void)
{
    const size_t size = COUNT;
    cl_program program = build_program();
    cl_kernel kernel = clCreateKernel(program, "inc", NULL);
    void *host = calloc(1, BYTES - 8);
    cl_mem mem = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES - 8, host, NULL);

    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &mem));
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL); /* small-buffer */
    CHECK(clFinish(queue));
    CHECK(clReleaseMemObject(mem) | clReleaseKernel(kernel) | clReleaseProgram(program));
    free(host);
}

/* A copy may start at its far end, where Memcheck cannot tell which block was meant. */
static void far_too_short(void)
{
    cl_int *host = calloc(10, sizeof *host); /* far-too-short */
    cl_mem mem = clCreateBuffer(context, 0, BYTES, NULL, NULL);

    CHECK(clEnqueueWriteBuffer(queue, mem, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
    CHECK(clReleaseMemObject(mem));
    free(host);
}

/* Memcheck forgives an aligned load that is only partly outside its block. */
static void barely_short(void)
{
    cl_int *host = calloc(COUNT - 1, sizeof *host); /* barely-short */

    CHECK(clReleaseMemObject(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, host, NULL)));
    free(host);
}

/* Valgrind gives up when it finds its own heap damaged. */
static void smash_heap(void)
{
    char *host = malloc(BYTES);

    for (size_t i = 0; i < BYTES + 64; i++)
        host[i] = (char)(i < BYTES + 48 ? 1 : host[i - 16]); /* smash */
    free(host);
}

static void double_release(void)
{
    cl_mem mem = clCreateBuffer(context, 0, BYTES, NULL, NULL);

    clReleaseMemObject(mem);
    clReleaseMemObject(mem); /* second-release */
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"unset", uninitialised_size},      {"unset-local", uninitialised_local},
        {"small-buffer", kernel_overrun},   {"far-too-short", far_too_short},
        {"barely-short", barely_short},     {"smash", smash_heap},
        {"second-release", double_release}, {NULL, NULL},
    };

    return run_case(cases, argc, argv);
}
