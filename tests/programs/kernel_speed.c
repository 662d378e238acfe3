/* SPDX-License-Identifier: MIT */
/*
 * Prints the best time in seconds of one launch: of a memory-bound kernel (add), a compute-bound
 * one (multiply), or the average of many that do next to nothing (launch). The number is the side,
 * or how many.
 */
#include "session.h"

#define TRIES 7

static const char *source =
    "kernel void add(global const float *a, global const float *b, global float *c) {\n"
    "    int i = get_global_id(1) * get_global_size(0) + get_global_id(0);\n"
    "    c[i] = a[i] + b[i];\n"
    "}\n"
    "kernel void multiply(global const float *a, global const float *b, global float *c) {\n"
    "    local float left[16][16], right[16][16];\n"
    "    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = "
    "get_global_id(1);\n"
    "    int n = get_global_size(0);\n"
    "    float sum = 0;\n"
    "    for (int t = 0; t < n; t += 16) {\n"
    "        left[y][x] = a[row * n + t + x];\n"
    "        right[y][x] = b[(t + y) * n + column];\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "        for (int k = 0; k < 16; k++)\n"
    "            sum += left[y][k] * right[k][x];\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    }\n"
    "    c[row * n + column] = sum;\n"
    "}\n";

static void measure(const char *name, size_t side, long launches)
{
    size_t bytes = side * side * sizeof(float);
    void *zeros = calloc(1, bytes);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    cl_mem buffers[3];
    double best = 1e30;

    CHECK(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    for (cl_uint i = 0; i < 3; i++) {
        buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, zeros, NULL);
        CHECK(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
    }
    for (int try = 0; try < TRIES; try++) {
        double start = now();
        for (long i = 0; i < launches; i++)
            CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){side, side},
                                         (size_t[]){16, 16}, 0, NULL, NULL));
        CHECK(clFinish(queue));
        double taken = (now() - start) / (double)launches;
        best = taken < best ? taken : best;
    }
    printf("%.9f\n", best);
    for (int i = 0; i < 3; i++)
        clReleaseMemObject(buffers[i]);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    free(zeros);
}

static void add(void)
{
    measure("add", (size_t)rounds, 1);
}

static void multiply(void)
{
    measure("multiply", (size_t)rounds, 1);
}

static void launch(void)
{
    measure("add", 16, rounds);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"add", add}, {"multiply", multiply}, {"launch", launch}, {0}};

    return run_case(cases, argc, argv);
}
