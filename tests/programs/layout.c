/* SPDX-License-Identifier: MIT */
/* Leaks one buffer, after leaving holes in the heap that its argument chooses. */
#include "session.h"

#define BLOCKS 4000
#define HOLES 40

static void *blocks[BLOCKS];

int main(int argc, char **argv)
{
    unsigned seed = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;

    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    /* Most of these only fill the holes that the driver has left. */
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = malloc(i < BLOCKS - 4 * HOLES ? 8 : 256);
    for (int i = 0; i < HOLES; i++) {
        int at = BLOCKS - 1 - 2 * (rand_r(&seed) % (2 * HOLES));
        free(blocks[at]);
        blocks[at] = NULL;
    }
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    REQUIRE(clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL) != NULL); /* buffer */
    CHECK(clReleaseContext(context));
    context = NULL;
    return 0;
}
