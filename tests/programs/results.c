/* SPDX-License-Identifier: MIT */
/* What a device brings back, and what it still owes. A comment marks each line that a test expects.
 */
#include "session.h"

static volatile int sink;

static void use_all(const cl_int *values)
{
    for (size_t i = 0; i < COUNT; i++)
        if (values[i] == 12345) /* use */
            sink++;
}

static void compute(cl_mem buffer)
{
    const size_t size = COUNT;
    cl_program program = build_program();
    cl_kernel kernel = clCreateKernel(program, "inc", NULL);

    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, NULL));
    CHECK(clReleaseKernel(kernel) | clReleaseProgram(program));
}

static cl_int *map_all(cl_mem buffer, cl_map_flags flags)
{
    return clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, 0, BYTES, 0, NULL, NULL, NULL);
}

static void unmap_and_release(cl_mem buffer, cl_int *view)
{
    CHECK(clEnqueueUnmapMemObject(queue, buffer, view, 0, NULL, NULL));
    CHECK(clFinish(queue) | clReleaseMemObject(buffer));
}

static void compute_in_block(void)
{
    cl_int *block = clSVMAlloc(context, 0, BYTES, 0);
    cl_int *result = malloc(BYTES);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, block, NULL);

    compute(buffer);
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, result, block, BYTES, 0, NULL, NULL));
    use_all(result);
    CHECK(clReleaseMemObject(buffer));
    clSVMFree(context, block);
    free(result);
}

/* Each result lands in memory that was not initialised. */
static void computed(void)
{
    cl_int *lent = malloc(BYTES);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, lent, NULL);

    compute(buffer);
    for (cl_bool blocks = CL_FALSE; blocks <= CL_TRUE; blocks++) {
        cl_int *result = malloc(BYTES);
        CHECK(clEnqueueReadBuffer(queue, buffer, blocks, 0, BYTES, result, 0, NULL, NULL));
        CHECK(clFinish(queue));
        use_all(result);
        free(result);
    }
    cl_int *view = map_all(buffer, CL_MAP_READ);
    use_all(view);
    unmap_and_release(buffer, view);
    free(lent);
    compute_in_block();
}

static void read_unwritten(void)
{
    cl_int *host = calloc(1, BYTES);
    cl_mem buffer = clCreateBuffer(context, 0, BYTES, NULL, NULL); /* half-written */

    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, BYTES / 2, host, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, BYTES, host, 0, NULL, NULL)); /* back */
    CHECK(clFinish(queue));
    if (host[COUNT / 2 - 1] == 12345)
        sink++;
    if (host[COUNT / 2] == 12345) /* second-half */
        sink++;
    CHECK(clReleaseMemObject(buffer));
    free(host);
}

static void map_unwritten(void)
{
    cl_mem buffer = clCreateBuffer(context, 0, BYTES, NULL, NULL); /* new */
    cl_int *view = map_all(buffer, CL_MAP_READ);

    if (view[5] == 12345) /* mapped */
        sink++;
    unmap_and_release(buffer, view);
}

static void fill_through_map(void)
{
    cl_mem buffer = clCreateBuffer(context, 0, BYTES, NULL, NULL);
    cl_int *view = memset(map_all(buffer, CL_MAP_WRITE), 1, BYTES);

    CHECK(clEnqueueUnmapMemObject(queue, buffer, view, 0, NULL, NULL));
    view = map_all(buffer, CL_MAP_READ);
    use_all(view);
    unmap_and_release(buffer, view);
}

static void unwritten(void)
{
    read_unwritten();
    map_unwritten();
    fill_through_map();
}

static void CL_CALLBACK release_other(cl_mem gone, void *other)
{
    REQUIRE(gone != NULL);
    CHECK(clReleaseMemObject(other));
}

/* The last pair's callback is not due, since its first buffer is never released. */
static void owed(void)
{
    for (long i = 0; i <= rounds; i++) {
        cl_mem first = clCreateBuffer(context, 0, BYTES, NULL, NULL); /* first */
        cl_mem other = clCreateBuffer(context, 0, BYTES, NULL, NULL);
        CHECK(clSetMemObjectDestructorCallback(first, release_other, other));
        if (i < rounds)
            CHECK(clReleaseMemObject(first));
    }
}

static void CL_CALLBACK release_on_event(cl_event event, cl_int status, void *buffer)
{
    REQUIRE(event && status == CL_COMPLETE);
    CHECK(clReleaseMemObject(buffer));
}

static void signalled(void)
{
    cl_event event = clCreateUserEvent(context, NULL);

    CHECK(clSetEventCallback(event, CL_COMPLETE, release_on_event,
                             clCreateBuffer(context, 0, BYTES, NULL, NULL)));
    CHECK(clSetUserEventStatus(event, CL_COMPLETE) | clReleaseEvent(event));
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {{"computed", computed},
                                             {"unwritten", unwritten},
                                             {"owed", owed},
                                             {"signalled", signalled},
                                             {NULL, NULL}};

    return run_case(cases, argc, argv);
}
