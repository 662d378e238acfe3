/* SPDX-License-Identifier: MIT */
/* The set-up that the OpenCL test programs share. Each runs the case that its argument names. */
#ifndef SESSION_H
#define SESSION_H

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define COUNT 1024
#define BYTES (COUNT * sizeof(cl_int))
#define REQUIRE(condition) require(condition, __LINE__)
#define CHECK(status) REQUIRE((status) == CL_SUCCESS)

struct test_case {
    const char *name;
    void (*run)(void);
};

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static long rounds = 3;

static inline void require(int condition, int line)
{
    if (!condition) {
        fprintf(stderr, "the requirement of line %d failed\n", line);
        exit(70);
    }
}

static inline double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline cl_program build_program(void)
{
    const char *source = "__kernel void inc(__global int *a) { a[get_global_id(0)] += 1; }";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);

    CHECK(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    return program;
}

/* Usage: PROGRAM CASE [ROUNDS]. The list ends with a case that has no name. */
static inline int run_case(const struct test_case *cases, int argc, char **argv)
{
    while (argc > 1 && cases->name && strcmp(cases->name, argv[1]) != 0)
        cases++;
    REQUIRE(argc > 1 && cases->name);
    if (argc > 2)
        rounds = strtol(argv[2], NULL, 10);
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    REQUIRE(context && queue);
    cases->run();
    CHECK(clReleaseCommandQueue(queue));
    CHECK(clReleaseContext(context));
    queue = NULL;
    context = NULL;
    return 0;
}

#endif
