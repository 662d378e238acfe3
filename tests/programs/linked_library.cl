// SPDX-License-Identifier: MIT
static int twice(global const int *value) { return *value + *value; } // fault

int pick(global const int *values, int index)
{
    return twice(values + index);
}
