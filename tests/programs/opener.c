/* SPDX-License-Identifier: MIT */
/*
 * Opens libraries at run time, as hashcat and OpenCV do. Its arguments are steps, such as
 * "open:libOpenCL.so.1 leak close". With -DPLUGIN it is a plug-in that links to a loader.
 */
#define _GNU_SOURCE /* NOLINT */
#include "session.h"

#include <dlfcn.h>
#include <unistd.h>

#ifdef PLUGIN
cl_context make(void);

cl_context make(void)
{
    return clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, NULL); /* plugin */
}
#else
#define CALL(name) ((__typeof__(&(name)))dlsym(library, #name))

static void *library;

static void create(void)
{
    CHECK(CALL(clGetPlatformIDs)(1, &platform, NULL));
    CHECK(CALL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = CALL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL); /* create */
}

static void overrun(void)
{
    char *bytes = calloc(1, BYTES - 1);
    cl_mem_flags flags = CL_MEM_USE_HOST_PTR;

    CHECK(CALL(clReleaseMemObject)(CALL(clCreateBuffer)(context, flags, BYTES, bytes, NULL)));
    free(bytes);
}

static void take_step(const char *verb, const char *operand)
{
    if (strcmp(verb, "open") == 0)
        REQUIRE((library = dlopen(operand, RTLD_NOW)) != NULL);
    else if (strcmp(verb, "open-deep") == 0)
        REQUIRE((library = dlopen(operand, RTLD_NOW | RTLD_DEEPBIND)) != NULL);
    else if (strcmp(verb, "close") == 0)
        REQUIRE(dlclose(library) == 0);
    else if (strcmp(verb, "create") == 0)
        create();
    else if (strcmp(verb, "overrun") == 0)
        overrun();
    else if (strcmp(verb, "make") == 0)
        REQUIRE((context = ((cl_context(*)(void))dlsym(library, "make"))()) != NULL);
    else if (strcmp(verb, "release") == 0)
        CHECK(CALL(clReleaseContext)(context));
    else if (strcmp(verb, "chdir") == 0)
        REQUIRE(chdir(operand) == 0);
    else if (strcmp(verb, "shell") == 0)
        REQUIRE(system(operand) == 0); /* NOLINT(cert-env33-c) */
    else /* From the executable, the next definition is the first library's. */
        REQUIRE(strcmp(verb, "next") == 0 &&
                dlsym(RTLD_NEXT, operand) == dlsym(RTLD_DEFAULT, operand));
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        char *operand = argv[i];
        const char *verb = strsep(&operand, ":");
        take_step(verb, operand ? operand : "");
    }
    return 0;
}
#endif
