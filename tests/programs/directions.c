/* SPDX-License-Identifier: MIT */
/* A kernel that declares nothing const, beside a transfer in another queue. */
#include "session.h"

static void run_beside(cl_uint argument, int writes)
{
    const char *source =
        "void put(global int *to, int value) { to[get_global_id(0)] = value; }\n"
        "kernel void advance(global int *from, global int *to, global int *unused)\n"
        "{ global int *own = from + get_global_id(0); put(to, *own); }\n";
    static cl_int host[COUNT];
    cl_command_queue other = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    cl_mem buffers[3];

    CHECK(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "advance", NULL);
    for (cl_uint i = 0; i < 3; i++) {
        buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, host, NULL);
        CHECK(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
    }
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){COUNT}, NULL, 0, NULL, NULL));
    CHECK(writes ? clEnqueueWriteBuffer(other, buffers[argument], CL_TRUE, 0, BYTES, host, 0, NULL,
                                        NULL)
                 : clEnqueueReadBuffer(other, buffers[argument], CL_TRUE, 0, BYTES, host, 0, NULL,
                                       NULL));
    CHECK(clFinish(queue));
    for (int i = 0; i < 3; i++)
        clReleaseMemObject(buffers[i]);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(other);
}

static void beside_reader(void)
{
    run_beside(0, 0);
}

static void beside_writer(void)
{
    run_beside(1, 0);
}

static void unused(void)
{
    run_beside(2, 1);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {{"beside-reader", beside_reader},
                                             {"beside-writer", beside_writer},
                                             {"unused", unused},
                                             {0}};

    return run_case(cases, argc, argv);
}
