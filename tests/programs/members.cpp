/* SPDX-License-Identifier: MIT */
/* A C++ object with several handles. "all" deletes none of three, and "one" all but one. */
#include "session.h"

struct Filter {
    Filter()
    {
        buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, nullptr, nullptr); /* buffer */
        event = clCreateUserEvent(context, nullptr);                                  /* event */
        clSetUserEventStatus(event, CL_COMPLETE);
    }
    ~Filter()
    {
        clReleaseEvent(event);
        clReleaseMemObject(buffer);
    }
    cl_mem buffer;
    cl_event event;
};

static void lose(int count)
{
    for (int i = 0; i < 3; i++) {
        auto *filter = new Filter; /* new */
        if (i >= count)
            delete filter;
    }
}

static Filter *volatile escaped;

static void lose_on_two_lines()
{
    for (int i = 0; i < 2; i++)
        escaped = new Filter; /* loop */
    escaped = new Filter;     /* last */
    escaped = nullptr;
}

static void lose_for_two_callers()
{
    lose(1);
    lose(2);
}

int main(int argc, char **argv)
{
    const test_case cases[] = {{"all", [] { lose(3); }},
                               {"one", [] { lose(1); }},
                               {"lines", lose_on_two_lines},
                               {"callers", lose_for_two_callers},
                               {nullptr, nullptr}};

    return run_case(cases, argc, argv);
}
