/* SPDX-License-Identifier: MIT */
/* The kernels that the programs for --guard share. */
#ifndef GUARDED_H
#define GUARDED_H

#include "session.h"

#define new_buffer(flags, size, host) clCreateBuffer(context, flags, size, host, NULL)

static cl_program program;
static cl_kernel fill;
static const struct test_case *chosen;

/* In order, if the device has no other kind. */
static inline cl_command_queue new_queue(cl_command_queue_properties properties)
{
    cl_command_queue_properties allowed = 0;

    CHECK(clGetDeviceInfo(device, CL_DEVICE_QUEUE_PROPERTIES, sizeof allowed, &allowed, NULL));
    return clCreateCommandQueue(context, device, properties & allowed, NULL);
}

static inline void aim(cl_mem buffer, int first)
{
    CHECK(clSetKernelArg(fill, 0, sizeof first, &first));
    CHECK(clSetKernelArg(fill, 1, sizeof buffer, &buffer));
}

static inline void run_chosen(void)
{
    const char *source = "#define ID (int)get_global_id(0)\n"
                         "kernel void fill(int first, global int *a) { a[first + ID] = ID; }\n"
                         "kernel void copy(global const int *a, global int *b) { b[ID] = a[ID]; }\n"
                         "kernel void locate(global ulong *a) { a[0] = (ulong)a; }\n";

    program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    fill = clCreateKernel(program, "fill", NULL);
    chosen->run();
    CHECK(clReleaseKernel(fill));
    CHECK(clReleaseProgram(program));
    fill = NULL;
    program = NULL;
}

static inline int run_with_kernels(const struct test_case *cases, int argc, char **argv)
{
    for (chosen = cases; argc > 1 && chosen->name && strcmp(chosen->name, argv[1]) != 0;)
        chosen++;
    return run_case((struct test_case[]){{chosen->name, run_chosen}, {NULL, NULL}}, argc, argv);
}

#endif
