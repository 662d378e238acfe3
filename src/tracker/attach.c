/* SPDX-License-Identifier: MIT */
#include "tracker/attach.h"

#include <CL/cl.h>
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>

enum mode { UNDECIDED, LAYER, PRELOAD };

static _Atomic enum mode mode;
static atomic_bool found_loader;

/* Not the general model, which would allocate in each thread. */
static _Thread_local bool deciding __attribute__((tls_model("initial-exec")));

void attach_as_layer(void)
{
    mode = LAYER;
    found_loader = true;
}

bool attach_found_loader(void)
{
    return found_loader;
}

static int find_library(struct dl_phdr_info *object, size_t size, void *name)
{
    (void)size;
    if (!strstr(object->dlpi_name, "/libOpenCL"))
        return 0;
    *(const char **)name = object->dlpi_name;
    return 1;
}

any_function attach_next(const char *name, any_function *cache)
{
    any_function function = __atomic_load_n(cache, __ATOMIC_RELAXED);

    if (function)
        return function;
    int saved = errno;
    void *symbol = dlsym(RTLD_NEXT, name);
    if (!symbol) {
        /* A plug-in's libraries, such as a Python module's, are outside the global scope. */
        const char *library = "libOpenCL.so.1";
        dl_iterate_phdr(find_library, &library);
        void *opened = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
        symbol = opened ? dlsym(opened, name) : NULL;
        dlerror();
    }
    memcpy(&function, &symbol, sizeof function);
    __atomic_store_n(cache, function, __ATOMIC_RELAXED);
    errno = saved;
    return function;
}

static bool is_installable(cl_platform_id platform)
{
    static any_function cache;
    __typeof__(&clGetPlatformInfo) ask =
        (__typeof__(&clGetPlatformInfo))attach_next("clGetPlatformInfo", &cache);
    char extensions[8192] = "";

    if (ask)
        ask(platform, CL_PLATFORM_EXTENSIONS, sizeof extensions - 1, extensions, NULL);
    return strstr(extensions, "cl_khr_icd") != NULL;
}

bool attach_by_preload(void)
{
    static any_function cache;

    if (mode != UNDECIDED || deciding)
        return mode == PRELOAD;

    /* A loader reads OPENCL_LAYERS on its first call, so make one and see what happens. */
    __typeof__(&clGetPlatformIDs) list =
        (__typeof__(&clGetPlatformIDs))attach_next("clGetPlatformIDs", &cache);
    cl_platform_id platform = NULL;
    enum mode undecided = UNDECIDED;

    deciding = true;
    if (list && list(1, &platform, NULL) == CL_SUCCESS && mode == UNDECIDED &&
        is_installable(platform))
        found_loader = true;
    deciding = false;
    atomic_compare_exchange_strong(&mode, &undecided, PRELOAD);
    return mode == PRELOAD;
}
