/* SPDX-License-Identifier: MIT */
/* With -DLIBRARY, a library that releases a buffer only if its command's callback has run. */
#include "session.h"

void fill(cl_context own_context, cl_command_queue own_queue);

#ifdef LIBRARY
static _Atomic int called;

static void on_complete(cl_event event, cl_int status, void *data)
{
    called = 1;
}

void fill(cl_context own_context, cl_command_queue own_queue)
{
    const size_t size = 256 << 20; /* so that the command is still running when this returns */
    cl_mem buffer = clCreateBuffer(own_context, CL_MEM_READ_WRITE, size, NULL, NULL);
    cl_event event = NULL;

    CHECK(clEnqueueFillBuffer(own_queue, buffer, "x", 1, 0, size, 0, NULL, &event));
    CHECK(clSetEventCallback(event, CL_COMPLETE, on_complete, NULL));
    if (called)
        CHECK(clReleaseMemObject(buffer));
    CHECK(clReleaseEvent(event));
    CHECK(clFinish(own_queue));
}
#else
static void use_library(void)
{
    fill(context, queue);
}

int main(int argc, char **argv)
{
    return run_case((struct test_case[]){{"fill", use_library}, {NULL, NULL}}, argc, argv);
}
#endif
