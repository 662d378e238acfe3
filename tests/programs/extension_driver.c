/* SPDX-License-Identifier: MIT */
/*
 * An installable driver that has every extension it is asked for, and does next to nothing. With
 * -DEMPTY_TABLE it follows cl_khr_icd 2.0, and leaves its objects' dispatch table empty.
 */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct object {
    const void *dispatch;
    void *dispatch_data;
};

static void *dispatch[sizeof(cl_icd_dispatch) / sizeof(void *)];
static struct object the_platform = {dispatch, NULL};
static struct object objects[256];
static size_t used;

static void *function_named(const char *name);

static void *create(void)
{
    objects[used] = the_platform;
    return &objects[used++];
}

static cl_int succeed(void)
{
    return CL_SUCCESS;
}

static cl_int refuse(void)
{
    return CL_OUT_OF_RESOURCES;
}

static cl_int answer(const void *value, size_t size, void *out, size_t *size_out)
{
    if (out)
        memcpy(out, value, size);
    if (size_out)
        *size_out = size;
    return CL_SUCCESS;
}

static cl_int list_one(void *object, void *out, cl_uint *count)
{
    if (count)
        *count = 1;
    return answer(&object, sizeof object, out, NULL);
}

static cl_int platform_info(void *platform, cl_uint name, size_t room, void *out, size_t *size)
{
    const char *text = name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : "Everything";

    return answer(text, strlen(text) + 1, out, size);
}

static cl_int device_info(void *device, cl_uint name, size_t room, void *out, size_t *size)
{
    return name == CL_DEVICE_PLATFORM ? list_one(&the_platform, out, NULL)
                                      : answer("2.0", 4, out, size);
}

static cl_int mem_info(void *mem, cl_uint name, size_t room, void *out, size_t *size)
{
    return answer(&(size_t){777}, sizeof(size_t), out, size);
}

static cl_int list_devices(void *platform, cl_ulong type, cl_uint room, void *out, cl_uint *count)
{
    return list_one(create(), out, count);
}

static cl_int enqueue(void *queue, cl_uint count, void *list, cl_uint waits, void *events,
                      void **event)
{
    *event = create();
    return CL_SUCCESS;
}

/* It shows the program to the callback, and then keeps it. */
static void *fail_to_link(void *context, cl_uint count, void *devices, char *options, cl_uint parts,
                          void *programs, void (*notify)(void *, void *), void *data,
                          cl_int *status)
{
    notify(create(), data);
    return NULL;
}

static void *function_for(void *platform, const char *name)
{
    return function_named(name);
}

static cl_int set_dispatch_data(void *platform, void *data)
{
    the_platform.dispatch_data = data;
    return CL_SUCCESS;
}

#define PLACE(name) dispatch[offsetof(cl_icd_dispatch, name) / sizeof(void *)]
#define FILL(name) PLACE(name) = function_named(#name)

static cl_int list_platforms(cl_uint room, void *out, cl_uint *count)
{
#ifdef EMPTY_TABLE
    PLACE(clGetPlatformIDs) = PLACE(clUnloadCompiler) = (void *)0x4F50454E434C3331;
#else
    FILL(clGetPlatformInfo), FILL(clGetDeviceIDs), FILL(clGetDeviceInfo), FILL(clCreateContext);
    FILL(clReleaseContext), FILL(clCreateCommandQueue), FILL(clReleaseCommandQueue);
    FILL(clGetExtensionFunctionAddressForPlatform), FILL(clCreateFromGLBuffer);
    FILL(clGetMemObjectInfo), FILL(clReleaseMemObject), FILL(clReleaseEvent), FILL(clLinkProgram);
#endif
    return list_one(&the_platform, out, count);
}

static void *function_named(const char *name)
{
    static const struct {
        const char *part;
        void *function;
    } functions[] = {
        {"clIcdGetPlatformIDsKHR", (void *)list_platforms},
#ifdef EMPTY_TABLE
        {"clIcdGetFunctionAddressForPlatformKHR", (void *)function_for},
        {"clIcdSetPlatformDispatchDataKHR", (void *)set_dispatch_data},
#endif
        {"clIcd", NULL},
        {"FunctionAddress", (void *)function_for},
        {"PlatformInfo", (void *)platform_info},
        {"DeviceInfo", (void *)device_info},
        {"MemObjectInfo", (void *)mem_info},
        {"DeviceIDs", (void *)list_devices},
        {"LinkProgram", (void *)fail_to_link},
        {"ReleaseAccelerator", (void *)refuse},
        {"Enqueue", (void *)enqueue},
        {"Create", (void *)create},
        {"Remap", (void *)create},
        {"Alloc", (void *)create},
        {"", (void *)succeed},
    };
    size_t i = 0;

    while (!strstr(name, functions[i].part))
        i++;
    return functions[i].function;
}

void *clGetExtensionFunctionAddress(const char *func_name)
{
    return function_named(func_name);
}
