/* SPDX-License-Identifier: MIT */
/* Doubles some numbers on an OpenCL device, and forgets two things. `./bootstrap demo` runs it. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT 1024
#define BYTES (COUNT * sizeof(int))

static const char *source = "__kernel void twice(__global int *a) { a[get_global_id(0)] *= 2; }";

static void step(cl_context context, cl_command_queue queue, cl_kernel kernel, int *numbers)
{
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, numbers, NULL);
    const size_t size = COUNT;

    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, numbers, 0, NULL, NULL);
}

static int compute(cl_context context, cl_command_queue queue, cl_kernel kernel)
{
    int *numbers = calloc(COUNT, sizeof(int));

    numbers[0] = 1;
    for (int i = 0; i < 3; i++)
        step(context, queue, kernel, numbers);
    return numbers[0]; /* NOLINT(clang-analyzer-unix.Malloc): the leak is the point */
}

int main(void)
{
    cl_platform_id platform;
    cl_device_id device;

    if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS) {
        fputs("no OpenCL device\n", stderr);
        return 70;
    }

    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 1, &device, NULL, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "twice", NULL);

    printf("1 doubled three times is %d\n", compute(context, queue, kernel));
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
