/* SPDX-License-Identifier: MIT */
/* What the programs that drive C libraries share. */
#ifndef LIBRARY_H
#define LIBRARY_H

#include "../programs/session.h"

static inline cl_mem new_floats(size_t count)
{
    float *values = malloc(count * sizeof *values);

    for (size_t i = 0; i < count; i++)
        values[i] = (float)(i % 7);
    cl_mem buffer =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof *values, values, NULL);
    free(values);
    return buffer;
}

#endif
