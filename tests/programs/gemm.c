/* SPDX-License-Identifier: MIT */
/* Prints the best time in seconds of CLBlast's SGEMM. The number is the matrices' side. */
#include "session.h"

#include <clblast_c.h>

static void sgemm(void)
{
    size_t side = (size_t)rounds;
    cl_mem matrices[3];
    double best = 1e30;

    for (int i = 0; i < 3; i++) {
        matrices[i] = clCreateBuffer(context, 0, side * side * sizeof(float), NULL, NULL);
        CHECK(clEnqueueFillBuffer(queue, matrices[i], &(float){1}, sizeof(float), 0,
                                  side * side * sizeof(float), 0, NULL, NULL));
    }
    for (int try = 0; try < 5; try++) {
        double start = now();
        CHECK(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, side,
                           side, side, 1, matrices[0], 0, side, matrices[1], 0, side, 0,
                           matrices[2], 0, side, &queue, NULL));
        CHECK(clFinish(queue));
        double taken = now() - start;
        best = taken < best ? taken : best;
    }
    printf("%.9f\n", best);
    for (int i = 0; i < 3; i++)
        clReleaseMemObject(matrices[i]);
    CLBlastClearCache();
}

int main(int argc, char **argv)
{
    return run_case((struct test_case[]){{"sgemm", sgemm}, {0}}, argc, argv);
}
