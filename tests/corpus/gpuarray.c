/* SPDX-License-Identifier: MIT */
#include <gpuarray/buffer.h>
#include <string.h>

int main(int argc, char **argv)
{
    gpucontext_props *properties = NULL;
    gpucontext *context = NULL;
    char bytes[4096] = {0};

    if (argc != 2 || gpucontext_props_new(&properties) ||
        gpucontext_props_opencl_dev(properties, 0, 0) ||
        gpucontext_init(&context, "opencl", properties)) /* context */
        return 70;
    gpudata *data = gpudata_alloc(context, sizeof bytes, NULL, 0, NULL); /* data */
    int failed =
        gpudata_write(data, 0, bytes, sizeof bytes) || gpudata_read(bytes, data, 0, sizeof bytes);
    if (strcmp(argv[1], "data") != 0)
        gpudata_release(data);
    gpucontext_deref(context);
    return failed ? 70 : 0;
}
