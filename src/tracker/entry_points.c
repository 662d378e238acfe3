/* SPDX-License-Identifier: MIT */
/* Makes the layer, the preloaded functions and the extensions' wrappers from the one table. */
#include "tracker/attach.h"
#include "tracker/calls.h"
#include "tracker/signatures.h"

#include <CL/cl_layer.h>
#include <pthread.h>
#include <string.h>
#include <valgrind/memcheck.h>

#define EXPORTED __attribute__((visibility("default")))

/* Keeps a function's frame on the stack, where it tells Memcheck's records the API call's name. */
#define PREVENT_TAIL_CALL() __asm__ volatile("" ::: "memory")

static void *wrap_extension(const struct call *call, void *function);

/* track_NAME(target, ...) calls the target and follows what it does. */
#define CORE(result_type, name, action, size_argument, ...)                                        \
    __attribute__((noinline)) static result_type track_##name(any_function target,                 \
                                                              PARAMETERS(__VA_ARGS__))             \
    {                                                                                              \
        const struct value values[] = {VALUES(__VA_ARGS__)};                                       \
        struct call call = {#name, DO_##action, size_argument, target, values, COUNT(__VA_ARGS__), \
                            0};                                                                    \
        call_begin(&call);                                                                         \
        result_type result =                                                                       \
            ((result_type(CL_API_CALL *)(__VA_ARGS__))target)(NAMES(__VA_ARGS__));                 \
        call_end(&call, VALUE(result));                                                            \
        if (DO_##action == DO_LOOK_UP) /* NOLINTBEGIN(performance-no-int-to-ptr) */                \
            return (result_type)(uintptr_t)wrap_extension(&call, (void *)(uintptr_t)result);       \
        return result; /* NOLINTEND(performance-no-int-to-ptr) */                                  \
    }
#define EXTENSION CORE
#include "tracker/entry_points.def"

/* The one call that returns nothing. */
static void track_clSVMFree(any_function target, cl_context context, void *memory)
{
    const struct value values[] = {VALUE(context), VALUE(memory)};
    struct call call = {"clSVMFree", DO_SVM_FREE, 0, target, values, 2, 0};

    call_begin(&call);
    ((__typeof__(&clSVMFree))target)(context, memory);
    PREVENT_TAIL_CALL();
}

/*
 * Memcheck cannot see a device's transfers, and cannot name the block when a copy starts far beyond
 * it. It merges errors whose top frames agree, so this has to run right under the program's call.
 */
__attribute__((always_inline)) static inline void check_host_data(const struct value *size)
{
    if (size[1].bits)
        VALGRIND_CHECK_MEM_IS_ADDRESSABLE(size[1].bits, size->bits);
}

/* The preloaded functions. */

#define CORE(result_type, name, action, size_argument, ...)                                       \
    EXPORTED result_type CL_API_CALL name(PARAMETERS(__VA_ARGS__))                                \
    {                                                                                             \
        static any_function cache;                                                                \
        any_function next = attach_next(#name, &cache);                                           \
        if (!next)                                                                                \
            return _Generic((result_type)0, cl_int : CL_INVALID_OPERATION, default : NULL);       \
        result_type result = attach_by_preload() ? track_##name(next, NAMES(__VA_ARGS__))         \
                                                 : ((__typeof__(&name))next)(NAMES(__VA_ARGS__)); \
        if (DO_##action == DO_HOST_DATA && value_is_success(VALUE(result)))                       \
            check_host_data((const struct value[]){VALUES(__VA_ARGS__)} + (size_argument));       \
        PREVENT_TAIL_CALL();                                                                      \
        return result;                                                                            \
    }
#define EXTENSION(...)
#include "tracker/entry_points.def"

EXPORTED void CL_API_CALL clSVMFree(cl_context context, void *svm_pointer)
{
    static any_function cache;
    any_function next = attach_next("clSVMFree", &cache);

    if (next && attach_by_preload())
        track_clSVMFree(next, context, svm_pointer);
    else if (next)
        ((__typeof__(&clSVMFree))next)(context, svm_pointer);
}

/* The layer. */

static cl_icd_dispatch below;
static cl_icd_dispatch layer;

#define CORE(result_type, name, action, size_argument, ...)                \
    static result_type CL_API_CALL layer_##name(PARAMETERS(__VA_ARGS__))   \
    {                                                                      \
        return track_##name((any_function)below.name, NAMES(__VA_ARGS__)); \
    }
#define EXTENSION(...)
#include "tracker/entry_points.def"

static void CL_API_CALL layer_clSVMFree(cl_context context, void *memory)
{
    track_clSVMFree((any_function)below.clSVMFree, context, memory);
}

EXPORTED cl_int CL_API_CALL clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                           void *param_value, size_t *param_value_size_ret)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;

    if (param_name != CL_LAYER_API_VERSION || (param_value && param_value_size < sizeof version))
        return CL_INVALID_VALUE;
    if (param_value)
        memcpy(param_value, &version, sizeof version);
    if (param_value_size_ret)
        *param_value_size_ret = sizeof version;
    return CL_SUCCESS;
}

EXPORTED cl_int CL_API_CALL clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                                        cl_uint *num_entries_ret,
                                        const cl_icd_dispatch **layer_dispatch_ret)
{
    const cl_uint known = sizeof layer / sizeof(void *);
    cl_uint shared = num_entries < known ? num_entries : known;

    if (!target_dispatch || !num_entries_ret || !layer_dispatch_ret)
        return CL_INVALID_VALUE;
    /* Listed twice, the layer would call itself for ever. */
    if (below.clGetPlatformIDs) {
        if (target_dispatch->clGetPlatformIDs != layer.clGetPlatformIDs)
            calls_note_reopened_loader();
        return CL_INVALID_OPERATION;
    }
    memcpy(&below, target_dispatch, shared * sizeof(void *));
    layer = below;
#define CORE(result_type, name, ...) layer.name = layer_##name;
#define EXTENSION(...)
#include "tracker/entry_points.def"
    layer.clSVMFree = layer_clSVMFree;

    attach_as_layer();
    *num_entries_ret = shared;
    *layer_dispatch_ret = &layer;
    return CL_SUCCESS;
}

/* Extensions, which the program calls through pointers that each driver hands out. */

#define MOST_DRIVERS 16

struct implementations {
    unsigned count;
    struct {
        const void *dispatch; /* what the driver's handles start with */
        any_function function;
    } drivers[MOST_DRIVERS];
};

static any_function implementation_for(const struct implementations *known, const void *handle)
{
    unsigned count = __atomic_load_n(&known->count, __ATOMIC_ACQUIRE);

    for (unsigned i = 1; handle && i < count; i++)
        if (known->drivers[i].dispatch == *(const void *const *)handle)
            return known->drivers[i].function;
    return known->drivers[0].function;
}

#define CORE(...)
#define EXTENSION(result_type, name, action, size_argument, ...)                   \
    static struct implementations known_##name;                                    \
    static result_type CL_API_CALL extension_##name(PARAMETERS(__VA_ARGS__))       \
    {                                                                              \
        return track_##name(implementation_for(&known_##name, FIRST(__VA_ARGS__)), \
                            NAMES(__VA_ARGS__));                                   \
    }
#include "tracker/entry_points.def"

static const struct entry {
    const char *name;
    any_function wrapper;
    struct implementations *known;
} entries[] = {
#define CORE(result_type, name, ...) {#name, NULL, NULL},
#define EXTENSION(result_type, name, ...) {#name, (any_function)extension_##name, &known_##name},
#include "tracker/entry_points.def"
};

static bool remember(struct implementations *known, const void *platform, any_function function)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    unsigned at = 0;

    pthread_mutex_lock(&lock);
    while (at < known->count && known->drivers[at].function != function)
        at++;
    if (at == known->count && at < MOST_DRIVERS) {
        known->drivers[at].dispatch = platform ? *(const void *const *)platform : NULL;
        known->drivers[at].function = function;
        __atomic_store_n(&known->count, at + 1, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&lock);
    return at < MOST_DRIVERS;
}

static void *wrap_extension(const struct call *call, void *function)
{
    /* NOLINTBEGIN(performance-no-int-to-ptr) */
    const char *name = (const char *)call->arguments[call->count - 1].bits;
    const void *platform = call->count > 1 ? (const void *)call->arguments[0].bits : NULL;
    /* NOLINTEND(performance-no-int-to-ptr) */
    any_function real;

    if (!function)
        return NULL;
    memcpy(&real, &function, sizeof real);
    for (const struct entry *entry = entries; entry < entries + sizeof entries / sizeof *entries;
         entry++) {
        if (strcmp(entry->name, name) != 0)
            continue;
        if (entry->wrapper && remember(entry->known, platform, real))
            memcpy(&function, &entry->wrapper, sizeof function);
        return function;
    }
    if (strstr(name, "Create") || strstr(name, "Enqueue") || strstr(name, "Import"))
        calls_go_blind(name);
    return function;
}
