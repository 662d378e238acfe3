/* SPDX-License-Identifier: MIT */
#include "library.h"

#include <clblast_c.h>

static void multiply(int releases_event)
{
    cl_mem x = new_floats(COUNT);
    cl_mem y = new_floats(COUNT);
    cl_mem dot = new_floats(1);
    cl_event event = NULL;

    for (long i = 0; i < rounds; i++) {
        REQUIRE(!CLBlastSaxpy(COUNT, 2, x, 0, 1, y, 0, 1, &queue, &event)); /* event */
        CHECK(clWaitForEvents(1, &event));
        if (releases_event)
            clReleaseEvent(event);
        REQUIRE(!CLBlastSdot(COUNT, dot, 0, x, 0, 1, y, 0, 1, &queue, NULL));
    }
    CHECK(clFinish(queue));
    clReleaseMemObject(x);
    clReleaseMemObject(y);
    clReleaseMemObject(dot);
}

static void correct(void)
{
    multiply(1);
}

static void event(void)
{
    multiply(0);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {{"correct", correct}, {"event", event}, {NULL, NULL}};

    return run_case(cases, argc, argv);
}
