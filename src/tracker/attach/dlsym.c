/* SPDX-License-Identifier: MIT */
/*
 * Replaces dlsym(), since a program that opens its OpenCL loader with dlopen() never uses the
 * preloaded functions, and NVIDIA's loader has no layers.
 */
#include "tracker/attach/dlsym.h"

#include "tracker/attach/loader.h"
#include "tracker/core/extensions.h"
#include "tracker/core/process.h"
#include "tracker/opencl/call.h"

#include <dlfcn.h>
#include <string.h>

/* RTLD_NEXT and RTLD_DEFAULT depend on the return address, so dlsym() forwards by a tail call. */
#ifdef __clang__
#define WITH_TAIL_CALLS
#define TAIL_CALL __attribute__((musttail))
#else
#define WITH_TAIL_CALLS __attribute__((optimize("O2", "optimize-sibling-calls")))
#define TAIL_CALL
#endif

typedef void *look_up_function(void *handle, const char *name);

/* A sanitizer calls this as it starts, when even its strcmp() does not work yet. */
static look_up_function *real_dlsym(void)
{
    /* Before glibc 2.34, dlsym's symbol version is the first glibc of each architecture. */
    static const char *const versions[] = {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17", "GLIBC_2.0",
                                           "GLIBC_2.2",  "GLIBC_2.3",   "GLIBC_2.4",  "GLIBC_2.27"};
    static look_up_function *real;
    look_up_function *function = __atomic_load_n(&real, __ATOMIC_RELAXED);

    for (size_t i = 0; !function && i < LENGTH(versions); i++) {
        function = (look_up_function *)dlvsym(RTLD_NEXT, "dlsym", versions[i]);
        __atomic_store_n(&real, function, __ATOMIC_RELAXED);
    }
    return function;
}

void *dlsym_next(const char *name)
{
    void *symbol = real_dlsym()(RTLD_NEXT, name);

    __asm__ volatile("" ::: "memory"); /* no tail call, so RTLD_NEXT starts from the tracker */
    return symbol;
}

/* A loader starts by asking each driver for some of these. */
static bool is_loaders_question(const char *name)
{
    return strcmp(name, "clIcdGetPlatformIDsKHR") == 0 || strcmp(name, "clGetPlatformInfo") == 0 ||
           strcmp(name, "clGetExtensionFunctionAddress") == 0;
}

static void *wrap(const struct library *library, const char *name, void *symbol, uintptr_t caller)
{
    enum entry_id id = entry_point_named(name);
    /* Some drivers export all of OpenCL, and programs open them in place of a loader. */
    bool has_api = library_symbol(library, "clCreateContext", NULL);
    bool is_driver = !has_api || library_symbol(library, "clIcdGetPlatformIDsKHR", NULL);

    if (is_driver && is_loaders_question(name)) {
        if (call_is_open())
            return symbol;
        loader_note(caller, TRACK_OPENED_DRIVER);
        if (!has_api)
            return symbol;
    } else if (id < ENTRY_COUNT) {
        loader_note(caller, TRACK_WATCHED);
        loader_note((uintptr_t)symbol, TRACK_WATCHED);
    } else if (has_api && process_start()) {
        extensions_note_unknown(name, 0);
    }
    struct binding binding = loader_bind(library, (uintptr_t)symbol);
    return id < ENTRY_COUNT ? as_pointer((uintptr_t)binding_wrap(id, &binding)) : symbol;
}

__attribute__((noinline)) static void *look_up_opencl(void *handle, const char *name,
                                                      const void *caller)
{
    void *symbol = real_dlsym()(handle, name);
    struct library library;

    if (!symbol || !process_is_tracked() || !library_at((uintptr_t)symbol, &library) ||
        library_is_tracker(&library))
        return symbol;
    return wrap(&library, name, symbol, (uintptr_t)caller);
}

EXPORTED WITH_TAIL_CALLS void *dlsym(void *restrict handle, const char *restrict name)
{
    if (handle != RTLD_NEXT && handle != RTLD_DEFAULT && name[0] == 'c' && name[1] == 'l' &&
        name[2] >= 'A' && name[2] <= 'Z')
        return look_up_opencl(handle, name, __builtin_return_address(0));
    TAIL_CALL return real_dlsym()(handle, name);
}
