/* SPDX-License-Identifier: MIT */
/* A C structure with an array and a buffer. A comment marks each line that a test expects. */
#include "session.h"

struct image {
    char *pixels;
    cl_mem buffer;
};

static void *volatile escaped;

static struct image *image_new(void)
{
    struct image *image = malloc(sizeof *image); /* structure */

    REQUIRE(image != NULL);
    image->pixels = malloc(BYTES);                                                 /* pixels */
    image->buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL); /* buffer */
    return image;
}

static void image_free(struct image *image)
{
    clReleaseMemObject(image->buffer);
    free(image->pixels);
    free(image);
}

static void lose(void)
{
    escaped = image_new(); /* lose */
    escaped = NULL;
}

static void lose_one_of_two(void)
{
    image_free(image_new());
    lose();
}

static void lose_beside_a_buffer(void)
{
    lose();
    clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL); /* another */
}

int main(int argc, char **argv)
{
    const struct test_case cases[] = {
        {"one-of-two", lose_one_of_two}, {"two-bugs", lose_beside_a_buffer}, {NULL, NULL}};

    return run_case(cases, argc, argv);
}
