// SPDX-License-Identifier: MIT
#include "made/up.h"
#ifdef HAS_SCRATCH
#include "scratch.h"
#endif

int pick(global const int *values, int index);
static int twice(int value) { return 2 * value; }

kernel void linked(global int *out, global const int *in, int bad)
{
    out[get_global_id(0)] = twice(pick(in, 62 + FROM_HEADER + bad));
}
