/* SPDX-License-Identifier: MIT */
/* Objects that are made by functions fetched by name. For extension_driver.c. */
#include "session.h"

#include <stdint.h>

/* The headers may not know these functions, whose parameters all fit in a word. */
typedef uintptr_t function(const void *, const void *, const void *, const void *, const void *,
                           const void *, const void *, const void *);

#define CALL_PADDED(name, a, b, c, d, e, f, ...) fetch(#name)(a, b, c, d, e, f, NULL, NULL)
#define CALL(...) CALL_PADDED(__VA_ARGS__, NULL, NULL, NULL, NULL, NULL, NULL)
#define MAKE(...) (void *)CALL(__VA_ARGS__) /* NOLINT(performance-no-int-to-ptr) */

static function *fetch(const char *name)
{
    return (function *)clGetExtensionFunctionAddressForPlatform(platform, name);
}

static void every_kind(int release)
{
    cl_event event;
    void *semaphore = MAKE(clCreateSemaphoreWithPropertiesKHR, context); /* semaphore */
    void *commands = MAKE(clCreateCommandBufferKHR, NULL);               /* commands */
    void *copy = MAKE(clRemapCommandBufferKHR, commands);                /* remapped */
    void *arm = MAKE(clSVMAllocARM, context);                            /* arm */
    void *usm = MAKE(clHostMemAllocINTEL, context);                      /* usm */
    cl_mem surface = MAKE(clCreateFromVA_APIMediaSurfaceINTEL, context); /* surface */
    cl_mem shared = MAKE(clCreateFromGLBuffer, context);                 /* gl */

    CALL(clEnqueueAcquireExternalMemObjectsKHR, queue, NULL, NULL, NULL, NULL, &event); /* event */
    CALL(clRetainSemaphoreKHR, semaphore);
    CALL(clReleaseSemaphoreKHR, semaphore);
    if (!release)
        return;
    CALL(clReleaseSemaphoreKHR, semaphore);
    CALL(clReleaseCommandBufferKHR, commands);
    CALL(clReleaseCommandBufferKHR, copy);
    CALL(clSVMFreeARM, context, arm);
    CALL(clMemFreeINTEL, context, usm);
    CHECK(clReleaseMemObject(surface) | clReleaseMemObject(shared) | clReleaseEvent(event));
}

static void release_all(void)
{
    every_kind(1);
}

static void release_none(void)
{
    every_kind(0);
}

static void refused_release(void)
{
    void *accelerator = MAKE(clCreateAcceleratorINTEL, context); /* accelerator */

    REQUIRE((cl_int)CALL(clReleaseAcceleratorINTEL, accelerator) != CL_SUCCESS);
}

static void CL_CALLBACK on_linked(cl_program program, void *seen)
{
    *(cl_program *)seen = program;
}

static void failed_link(void)
{
    cl_program seen = NULL;

    REQUIRE(!clLinkProgram(context, 0, NULL, NULL, 0, NULL, on_linked, &seen, NULL) && seen);
}

static void unknown(void)
{
    REQUIRE(fetch("clBorrowWidgetACME") != NULL);
}

static void unknown_query(void)
{
    REQUIRE(fetch("clGetWidgetInfoACME") != NULL);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        {"release-all", release_all},
        {"release-none", release_none},
        {"refused-release", refused_release},
        {"failed-link", failed_link},
        {"unknown", unknown},
        {"unknown-query", unknown_query},
        {NULL, NULL},
    };

    return run_case(cases, argc, argv);
}
