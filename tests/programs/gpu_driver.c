/* SPDX-License-Identifier: MIT */
/*
 * An installable driver with two habits of a GPU's that no driver for a CPU has. It writes host
 * memory out of Memcheck's sight, and it is late with callbacks: by GPU_DRIVER_DELAY
 * milliseconds each, or for ever if that is not set. Every kernel fills its first argument with 7.
 */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define MOST_BYTES 65536

struct object {
    const cl_icd_dispatch *dispatch;
    char *memory; /* of a buffer, or of a kernel's argument */
    size_t size;
    char *host; /* where a buffer is mapped */
    void(CL_CALLBACK *on_destruction)(cl_mem, void *);
    void(CL_CALLBACK *on_completion)(cl_event, cl_int, void *);
    void *data;
};

static cl_icd_dispatch dispatch;
static struct object objects[4096]; /* the first is the platform and the device */
static size_t used = 1;

static void *new_object(void)
{
    struct object *object = &objects[__atomic_fetch_add(&used, 1, __ATOMIC_RELAXED)];

    object->dispatch = &dispatch;
    return object;
}

static char *new_memory(void)
{
    return mmap(NULL, MOST_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void dma(void *target, const void *source, size_t size)
{
    static char bounce[MOST_BYTES];
    int memory = open("/proc/self/mem", O_RDWR);

    if (pread(memory, bounce, size, (off_t)source) < 0 ||
        pwrite(memory, bounce, size, (off_t)target) < 0)
        abort();
    close(memory);
}

static cl_int succeed(void)
{
    return CL_SUCCESS;
}

static cl_int answer(const void *value, size_t size, void *out, size_t *size_out)
{
    if (out)
        memcpy(out, value, size);
    if (size_out)
        *size_out = size;
    return CL_SUCCESS;
}

static cl_int info(void *object, cl_uint name, size_t room, void *out, size_t *size)
{
    if (name == CL_DEVICE_PLATFORM || name == CL_CONTEXT_DEVICES)
        return answer(&(void *){objects}, sizeof(void *), out, size);
    if (name == CL_DEVICE_TYPE)
        return answer(&(cl_device_type){CL_DEVICE_TYPE_GPU}, sizeof(cl_device_type), out, size);
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS)
        return answer(&(cl_int){CL_COMPLETE}, sizeof(cl_int), out, size);
    if (name >= CL_PLATFORM_PROFILE && name <= CL_PLATFORM_ICD_SUFFIX_KHR)
        return answer("cl_khr_icd", sizeof "cl_khr_icd", out, size);
    return CL_INVALID_VALUE;
}

static cl_int list_one(void *out, cl_uint *count)
{
    if (count)
        *count = 1;
    return answer(&(void *){objects}, sizeof(void *), out, NULL);
}

static cl_int list_devices(void *platform, cl_ulong type, cl_uint room, void *out, cl_uint *count)
{
    return list_one(out, count);
}

static cl_int complete(void **event)
{
    if (event)
        *event = new_object();
    return CL_SUCCESS;
}

static void *create_buffer(void *context, cl_mem_flags flags, size_t size, void *host,
                           cl_int *status)
{
    struct object *buffer = new_object();

    buffer->size = size;
    buffer->memory = new_memory();
    buffer->host = flags & CL_MEM_USE_HOST_PTR ? host : new_memory();
    if (host)
        dma(buffer->memory, host, size);
    return buffer;
}

static cl_int set_destructor(struct object *buffer, void(CL_CALLBACK *function)(cl_mem, void *),
                             void *data)
{
    buffer->on_destruction = function;
    buffer->data = data;
    return CL_SUCCESS;
}

static cl_int set_callback(struct object *event, cl_int status,
                           void(CL_CALLBACK *function)(cl_event, cl_int, void *), void *data)
{
    event->on_completion = function;
    event->data = data;
    return CL_SUCCESS;
}

static void *call_later(void *argument)
{
    struct object *object = argument;

    usleep(1000 * (useconds_t)strtoul(getenv("GPU_DRIVER_DELAY"), NULL, 10));
    if (object->on_destruction)
        object->on_destruction(argument, object->data);
    else
        object->on_completion(argument, CL_COMPLETE, object->data);
    return NULL;
}

/* Releases a buffer, or sets a user event. */
static cl_int end_object(struct object *object)
{
    pthread_t thread;

    if ((object->on_destruction || object->on_completion) && getenv("GPU_DRIVER_DELAY") &&
        !pthread_create(&thread, NULL, call_later, object))
        pthread_detach(thread);
    return CL_SUCCESS;
}

static cl_int read_buffer(void *queue, struct object *buffer, cl_bool blocks, size_t offset,
                          size_t size, void *host, cl_uint count, void *events, void **event)
{
    dma(host, buffer->memory + offset, size);
    return complete(event);
}

static cl_int write_buffer(void *queue, struct object *buffer, cl_bool blocks, size_t offset,
                           size_t size, void *host, cl_uint count, void *events, void **event)
{
    dma(buffer->memory + offset, host, size);
    return complete(event);
}

static void *map_buffer(void *queue, struct object *buffer, cl_bool blocks, cl_map_flags flags,
                        size_t offset, size_t size, cl_uint count, void *events, void **event,
                        cl_int *status)
{
    read_buffer(queue, buffer, blocks, offset, size, buffer->host + offset, 0, NULL, event);
    return buffer->host + offset;
}

static cl_int unmap(void *queue, struct object *buffer, void *host, cl_uint count, void *events,
                    void **event)
{
    return write_buffer(queue, buffer, CL_FALSE, 0, buffer->size, buffer->host, 0, NULL, event);
}

static cl_int copy_shared(void *queue, cl_bool blocks, void *target, void *source, size_t size,
                          cl_uint count, void *events, void **event)
{
    dma(target, source, size);
    return complete(event);
}

static cl_int set_argument(struct object *kernel, cl_uint index, size_t size,
                           struct object **buffer)
{
    kernel->memory = (*buffer)->memory;
    kernel->size = (*buffer)->size;
    return CL_SUCCESS;
}

static cl_int launch(void *queue, struct object *kernel, cl_uint dimensions, void *offset,
                     void *global, void *local, cl_uint count, void *events, void **event)
{
    memset(kernel->memory, 7, kernel->size);
    return complete(event);
}

static cl_int list_platforms(cl_uint room, void *out, cl_uint *count)
{
#define FILL(name, function) dispatch.name = (void *)(function)
    FILL(clGetPlatformInfo, info), FILL(clGetDeviceInfo, info), FILL(clGetContextInfo, info);
    FILL(clGetCommandQueueInfo, info), FILL(clGetEventInfo, info), FILL(clGetKernelInfo, info);
    FILL(clGetMemObjectInfo, info), FILL(clGetDeviceIDs, list_devices);
    FILL(clCreateContext, new_object), FILL(clCreateCommandQueue, new_object);
    FILL(clCreateProgramWithSource, new_object), FILL(clCreateKernel, new_object);
    FILL(clBuildProgram, succeed), FILL(clFlush, succeed), FILL(clFinish, succeed);
    FILL(clReleaseContext, succeed), FILL(clReleaseCommandQueue, succeed);
    FILL(clReleaseProgram, succeed), FILL(clReleaseKernel, succeed), FILL(clReleaseEvent, succeed);
    FILL(clCreateBuffer, create_buffer), FILL(clReleaseMemObject, end_object);
    FILL(clCreateUserEvent, new_object), FILL(clSetUserEventStatus, end_object);
    FILL(clSetEventCallback, set_callback);
    FILL(clSetMemObjectDestructorCallback, set_destructor), FILL(clSetKernelArg, set_argument);
    FILL(clEnqueueReadBuffer, read_buffer), FILL(clEnqueueWriteBuffer, write_buffer);
    FILL(clEnqueueMapBuffer, map_buffer), FILL(clEnqueueUnmapMemObject, unmap);
    FILL(clEnqueueNDRangeKernel, launch), FILL(clEnqueueSVMMemcpy, copy_shared);
    FILL(clSVMAlloc, new_memory), FILL(clSVMFree, succeed);
    objects[0].dispatch = &dispatch;
    return list_one(out, count);
}

void *clGetExtensionFunctionAddress(const char *func_name)
{
    if (strcmp(func_name, "clGetPlatformInfo") == 0)
        return (void *)info;
    return strcmp(func_name, "clIcdGetPlatformIDsKHR") == 0 ? (void *)list_platforms : NULL;
}
