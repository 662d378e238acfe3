/* SPDX-License-Identifier: MIT */
/* Correct programs for the benchmark, which do little but non-blocking transfers. */
#include "session.h"

/* Each round uploads so many tiles, reads them back, waits once, and looks at the result. */
static void shuttle(size_t tiles, size_t size)
{
    char *sent = memset(malloc(tiles * size), 1, tiles * size);
    char *back = malloc(tiles * size);
    cl_mem buffer = clCreateBuffer(context, 0, tiles * size, NULL, NULL);

    for (long round = 0; round < rounds; round++) {
        for (size_t at = 0; at < tiles * size; at += size) {
            sent[at] = (char)round;
            CHECK(clEnqueueWriteBuffer(queue, buffer, 0, at, size, sent + at, 0, NULL, NULL));
            CHECK(clEnqueueReadBuffer(queue, buffer, 0, at, size, back + at, 0, NULL, NULL));
        }
        CHECK(clFinish(queue));
        for (size_t at = 0; at < tiles * size; at += 64)
            REQUIRE(back[at] == sent[at]);
    }
    CHECK(clReleaseMemObject(buffer));
    free(sent);
    free(back);
}

static void small(void)
{
    shuttle(16, 256);
}

static void large(void)
{
    shuttle(1, 64 << 20);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {{"small", small}, {"large", large}, {NULL, NULL}};

    return run_case(cases, argc, argv);
}
