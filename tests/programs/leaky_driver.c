/* SPDX-License-Identifier: MIT */
/*
 * An installable driver with a fault that no real one shows on demand: it loses memory with each
 * queue that it creates. It can do little else, and no ownership rule knows its name.
 */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define LOST_BYTES 65536

struct object {
    const cl_icd_dispatch *dispatch;
};

static cl_icd_dispatch dispatch;
static struct object the_platform = {&dispatch};
static struct object the_device = {&dispatch};
static void *volatile lost;

static cl_int answer(const void *value, size_t size, void *out, size_t *size_out)
{
    if (out)
        memcpy(out, value, size);
    if (size_out)
        *size_out = size;
    return CL_SUCCESS;
}

static cl_int list_one(struct object *object, void *out, cl_uint *count)
{
    if (count)
        *count = 1;
    return answer(&object, sizeof(void *), out, NULL);
}

static void *new_object(void)
{
    struct object *object = malloc(sizeof *object);

    object->dispatch = &dispatch;
    return object;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name,
                         size_t param_value_size, void *param_value, size_t *param_value_size_ret)
{
    const char *text = param_name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : "Sieve";

    return answer(text, strlen(text) + 1, param_value, param_value_size_ret);
}

static cl_int list_devices(cl_platform_id platform, cl_device_type type, cl_uint room,
                           cl_device_id *out, cl_uint *count)
{
    return list_one(&the_device, out, count);
}

static cl_int device_info(cl_device_id device, cl_device_info name, size_t room, void *out,
                          size_t *size)
{
    if (name == CL_DEVICE_GLOBAL_MEM_SIZE || name == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
        return answer(&(cl_ulong){1 << 30}, sizeof(cl_ulong), out, size);
    return name == CL_DEVICE_PLATFORM ? list_one(&the_platform, out, NULL)
                                      : answer("7.1", 4, out, size);
}

static cl_int context_info(cl_context context, cl_context_info name, size_t room, void *out,
                           size_t *size)
{
    return list_one(&the_device, out, NULL);
}

static cl_context
create_context(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
               void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *), void *data,
               cl_int *status)
{
    return new_object();
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties properties, cl_int *status)
{
    lost = memset(malloc(LOST_BYTES), 1, LOST_BYTES);
    lost = NULL;
    return new_object();
}

static cl_int release_context(cl_context context)
{
    free(context);
    return CL_SUCCESS;
}

static cl_int release_queue(cl_command_queue queue)
{
    free(queue);
    return CL_SUCCESS;
}

static cl_int list_platforms(cl_uint room, cl_platform_id *out, cl_uint *count)
{
    dispatch = (cl_icd_dispatch){
        .clGetPlatformInfo = clGetPlatformInfo,
        .clGetDeviceIDs = list_devices,
        .clGetDeviceInfo = device_info,
        .clGetContextInfo = context_info,
        .clCreateContext = create_context,
        .clReleaseContext = release_context,
        .clCreateCommandQueue = create_queue,
        .clReleaseCommandQueue = release_queue,
    };
    return list_one(&the_platform, out, count);
}

void *clGetExtensionFunctionAddress(const char *func_name)
{
    if (strcmp(func_name, "clGetPlatformInfo") == 0)
        return (void *)clGetPlatformInfo;
    return strcmp(func_name, "clIcdGetPlatformIDsKHR") == 0 ? (void *)list_platforms : NULL;
}
