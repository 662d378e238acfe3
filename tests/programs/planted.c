/* One small OpenCL program with a planted fault chosen at run time.
 *
 *   cc -g -O0 planted.c -o planted -lOpenCL
 *   ./planted FAULT [ITERATIONS]
 *
 * FAULT is none, malloc, callback, short, uninit, buffer, event, kernel,
 * program, queue, context or retain.  The line at fault is marked with its name.
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT 1024
#define BYTES (COUNT * sizeof(int))
#define CHECK(status) check(status, __LINE__)

static const char *fault;
static const char *source = "__kernel void inc(__global int *a) { a[get_global_id(0)] += 1; }";

static int planted(const char *name)
{
    return strcmp(fault, name) == 0;
}

static void check(cl_int status, int line)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "OpenCL error %d at line %d\n", status, line);
        exit(70);
    }
}

static void CL_CALLBACK on_complete(cl_event event, cl_int status, void *data)
{
    char *volatile note = malloc(77); /* callback */
    note[0] = 0;
    note = NULL;
}

static void step(cl_context context, cl_command_queue queue, cl_program program, int *host)
{
    cl_int status;
    cl_event done;
    size_t size = COUNT;
    cl_kernel kernel = clCreateKernel(program, "inc", &status); /* kernel */
    CHECK(status);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, &status); /* buffer */
    CHECK(status);
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, BYTES, host, 0, NULL, NULL)); /* short */
    CHECK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, &done)); /* event */
    if (planted("callback"))
        CHECK(clSetEventCallback(done, CL_COMPLETE, on_complete, NULL));
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, host, 0, NULL, NULL)); /* short */
    CHECK(clFinish(queue));
    if (!planted("event"))
        clReleaseEvent(done);
    if (!planted("buffer"))
        clReleaseMemObject(buffer);
    if (!planted("kernel"))
        clReleaseKernel(kernel);
}

int main(int argc, char **argv)
{
    cl_int status;
    cl_platform_id platform;
    cl_device_id device;
    int iterations = argc > 2 ? atoi(argv[2]) : 3;

    fault = argc > 1 ? argv[1] : "none";
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status); /* context */
    CHECK(status);
    if (planted("retain"))
        clRetainContext(context);                                               /* retain */
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status); /* queue */
    CHECK(status);
    cl_program program =
        clCreateProgramWithSource(context, 1, &source, NULL, &status); /* program */
    CHECK(status);
    CHECK(clBuildProgram(program, 1, &device, NULL, NULL, NULL));

    int *volatile host = calloc(planted("short") ? COUNT - 1 : COUNT, sizeof(int)); /* malloc */
    for (int i = 0; i < iterations; i++)
        step(context, queue, program, host);
    if (host[0] == iterations)
        puts("result ok");
    if (planted("uninit")) {
        int *unset = malloc(sizeof *unset);
        if (*unset == 42) /* uninit */
            puts("forty-two");
        free(unset);
    }

    if (!planted("malloc"))
        free(host);
    host = NULL;
    if (!planted("program"))
        clReleaseProgram(program);
    if (!planted("queue"))
        clReleaseCommandQueue(queue);
    if (!planted("context"))
        clReleaseContext(context);
    return 0;
}
