/* SPDX-License-Identifier: MIT */
/* Faults that share a line, and lines that share a fault. Comments mark expected lines. */
#include "session.h"

#include <unistd.h>

static cl_program program;

static cl_kernel new_kernel(const char *name)
{
    const char *source =
        "kernel void shift(global int *in, global int *out, int i, int o) {\n"
        "    in[(int)get_global_id(0) + i] = out[(int)get_global_id(0) + o] = 7; }\n"
        "kernel void other(global int *in, global int *out, int i, int o) {\n"
        "    in[(int)get_global_id(0) + i] = out[(int)get_global_id(0) + o] = 9; }\n";

    if (!program) {
        program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
        CHECK(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    }
    return clCreateKernel(program, name, NULL);
}

static void set_arguments(cl_kernel kernel, cl_mem in, cl_mem out, int in_shift, int out_shift)
{
    CHECK(clSetKernelArg(kernel, 0, sizeof in, &in));
    CHECK(clSetKernelArg(kernel, 1, sizeof out, &out));
    CHECK(clSetKernelArg(kernel, 2, sizeof in_shift, &in_shift));
    CHECK(clSetKernelArg(kernel, 3, sizeof out_shift, &out_shift));
}

#define LAUNCH(kernel) \
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){COUNT}, NULL, 0, NULL, NULL)

static void tear_down(cl_kernel kernel, cl_mem in, cl_mem out)
{
    CHECK(clFinish(queue));
    clReleaseKernel(kernel);
    clReleaseMemObject(in);
    clReleaseMemObject(out);
    clReleaseProgram(program);
    program = NULL;
}

static void through_helper(const char *name, int in_shift, int out_shift)
{
    cl_mem in = clCreateBuffer(context, 0, BYTES, NULL, NULL);
    cl_mem out = clCreateBuffer(context, 0, BYTES, NULL, NULL);
    cl_kernel kernel = new_kernel(name);

    set_arguments(kernel, in, out, in_shift, out_shift);
    CHECK(LAUNCH(kernel)); /* helper */
    tear_down(kernel, in, out);
}

/* The environment chooses the fault, so that the command and the stack stay the same. */
static void helper(void)
{
    const char *fault = getenv("FAULT");

    through_helper(strstr(fault, "kernel") ? "other" : "shift", strstr(fault, "argument") ? 8 : 0,
                   strstr(fault, "side") ? -8 : 8);
}

static void overrun_short_buffer(const char *last, int last_shift)
{
    cl_mem in = clCreateBuffer(context, 0, BYTES, NULL, NULL);
    cl_mem out = clCreateBuffer(context, 0, BYTES - sizeof(cl_int), NULL, NULL); /* short */
    cl_kernel kernel = new_kernel("shift");

    set_arguments(kernel, in, out, 0, 0);
    CHECK(LAUNCH(kernel)); /* first */
    CHECK(LAUNCH(kernel));
    clReleaseKernel(kernel);
    kernel = new_kernel(last);
    set_arguments(kernel, in, out, 0, last_shift);
    CHECK(LAUNCH(kernel));
    tear_down(kernel, in, out);
}

static void short_buffer(void)
{
    overrun_short_buffer("shift", 0);
}

static void short_for_two(void)
{
    overrun_short_buffer("other", 0);
}

static void short_and_wrong(void)
{
    overrun_short_buffer("other", 50);
}

static void stage(cl_kernel kernel, cl_mem in, cl_mem out, int shift)
{
    set_arguments(kernel, in, out, 0, shift);
    CHECK(LAUNCH(kernel));
}

/* The known overrun is on a line of its own, or in the helper that the further one goes through. */
static void stages(void)
{
    const char *fault = getenv("FAULT");
    cl_mem in = clCreateBuffer(context, 0, BYTES, NULL, NULL);
    cl_mem out = clCreateBuffer(context, 0, BYTES, NULL, NULL);
    cl_kernel kernel = new_kernel("shift");

    set_arguments(kernel, in, out, 0, strstr(fault, "launch") ? 1 : 0);
    CHECK(LAUNCH(kernel));
    stage(kernel, in, out, strstr(fault, "caller") ? 1 : 0);
    stage(kernel, in, out, strstr(fault, "more") ? 50 : 0);
    tear_down(kernel, in, out);
}

/* The sub-buffer keeps the driver's object alive, so that no driver crashes. */
static void stale(void)
{
    cl_mem in = clCreateBuffer(context, 0, BYTES, NULL, NULL);
    cl_mem out = clCreateBuffer(context, 0, BYTES, NULL, NULL);
    cl_mem part = clCreateSubBuffer(out, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){0, BYTES}, NULL);
    cl_kernel kernel = new_kernel("shift");

    set_arguments(kernel, in, out, 0, 0);
    clReleaseMemObject(out);
    LAUNCH(kernel); /* stale */
    tear_down(kernel, in, part);
}

static void loading(void)
{
    char *pieces[50];

    for (size_t i = 0; i < 50; i++) {
        pieces[i] = memset(malloc(1 << 20), 1, 1 << 20);
        usleep(80000);
    }
    for (size_t i = 0; i < 50; i++)
        free(pieces[i]);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"helper", helper},
        {"short", short_buffer},
        {"short-for-two", short_for_two},
        {"short-and-wrong", short_and_wrong},
        {"stages", stages},
        {"stale", stale},
        {"loading", loading},
        {NULL, NULL},
    };

    return run_case(cases, argc, argv);
}
