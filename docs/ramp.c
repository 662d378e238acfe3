/* SPDX-License-Identifier: MIT */
/* Fills a buffer with a ramp and prints its last value. tutorial.md finds the three faults. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

#define COUNT 100

static const char *source = "kernel void ramp(global int *values, int count) {\n"
                            "    int i = get_global_id(0);\n"
                            "    values[i] = i;\n"
                            "}\n";

static int compute(cl_context context, cl_device_id device, cl_kernel kernel)
{
    cl_command_queue work = clCreateCommandQueue(context, device, 0, NULL);
    cl_command_queue copy = clCreateCommandQueue(context, device, 0, NULL);
    int values[COUNT] = {0};
    cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof values, NULL, NULL);
    const size_t items = 128, group = 64;
    cl_event done;

    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    clSetKernelArg(kernel, 1, sizeof(int), &(int){COUNT});
    clEnqueueNDRangeKernel(work, kernel, 1, NULL, &items, &group, 0, NULL, &done);
    clFlush(work);
    clEnqueueReadBuffer(copy, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
    clFinish(work);
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(copy);
    clReleaseCommandQueue(work);
    return values[COUNT - 1];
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
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 1, &device, NULL, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "ramp", NULL);

    printf("the last value is %d\n", compute(context, device, kernel));
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseContext(context);
    return 0;
}
