/* SPDX-License-Identifier: MIT */
/* Exports OpenCL's functions, so that the program binds to the tracker instead of the loader. */
#include "tracker/attach/loader.h"
#include "tracker/base/index.h"
#include "tracker/base/lock.h"
#include "tracker/base/memory.h"
#include "tracker/core/process.h"
#include "tracker/core/track.h"

#include <dlfcn.h>
#include <errno.h>

#define INVALID_OPERATION (-59)

/* Bindings to a loader that the executable links to. They serve every caller, and never change. */
static const struct binding *settled[ENTRY_COUNT];

/*
 * Without such a loader, bindings are kept for each caller, since each plug-in may bring its own
 * loader, which may be unloaded again.
 */
struct callers_binding {
    struct binding binding;
    uintptr_t generation;
};

static struct index by_caller;

struct wanted {
    const char *name;
    const struct library *needed_by; /* or NULL */
    bool *past_tracker;
    bool permanent;
};

static bool is_wanted(const struct library *library, const void *data)
{
    const struct wanted *wanted = data;

    if (library_is_tracker(library)) {
        *wanted->past_tracker = true;
        return false;
    }
    return *wanted->past_tracker && library_symbol(library, wanted->name, NULL) &&
           (!wanted->needed_by || library_needs(wanted->needed_by, library)) &&
           (!wanted->permanent || library_is_permanent(library));
}

/* Searches the libraries after the tracker, like RTLD_NEXT but including RTLD_LOCAL libraries. */
static bool find_next(const char *name, const struct library *needed_by, bool permanent,
                      struct library *found)
{
    bool past_tracker = false;
    return library_search(is_wanted, &(struct wanted){name, needed_by, &past_tracker, permanent},
                          found);
}

static const struct binding *store(uint64_t key, struct binding binding)
{
    struct callers_binding *stored = as_pointer(index_find(&by_caller, key));

    if (!stored || stored->binding.target != binding.target) {
        stored = memory_keep(sizeof *stored);
        if (!stored)
            return NULL;
        stored->binding = binding;
    }
    __atomic_store_n(&stored->generation, library_generation(), __ATOMIC_RELAXED);
    index_set(&by_caller, key, (uintptr_t)stored);
    return &stored->binding;
}

static const struct binding *resolve(enum entry_id id, uintptr_t caller, uint64_t key)
{
    const char *name = entry_points[id].name;
    const struct binding *binding = NULL;
    struct library callers_library;
    struct library loader;

    main_lock();
    bool permanent = find_next(name, NULL, true, NULL);
    if ((!permanent && library_at(caller, &callers_library) &&
         find_next(name, &callers_library, false, &loader)) ||
        find_next(name, NULL, false, &loader))
        binding = store(key, loader_bind(&loader, library_symbol(&loader, name, NULL)));
    if (binding)
        loader_note((uintptr_t)binding->target, TRACK_WATCHED);
    if (binding && permanent)
        __atomic_store_n(&settled[id], binding, __ATOMIC_RELEASE);
    main_unlock();
    return binding;
}

static const struct binding *find_binding(enum entry_id id, const void *caller)
{
    uint64_t key = key_add(key_of(id), (uintptr_t)caller);
    const struct callers_binding *known = as_pointer(index_find(&by_caller, key));

    if (known && __atomic_load_n(&known->generation, __ATOMIC_RELAXED) == library_generation())
        return &known->binding;

    int program_errno = errno;
    const struct binding *binding = resolve(id, (uintptr_t)caller, key);
    /*
     * A program that probes for OpenCL finds the tracker's exports even if no loader is present, so
     * load one for it.
     */
    if (!binding && dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_LOCAL))
        binding = resolve(id, (uintptr_t)caller, key);
    errno = program_errno;
    return binding;
}

#define EXTENSION(...)
#define CALL(name, result, ...)                                                                    \
    EXPORTED C_TYPE(result) name(PARAMETERS(__VA_ARGS__))                                          \
    {                                                                                              \
        const struct binding *binding = __atomic_load_n(&settled[ENTRY_##name], __ATOMIC_ACQUIRE); \
        if (!binding && !(binding = find_binding(ENTRY_##name, __builtin_return_address(0))))      \
            return _Generic((C_TYPE(result))0, int32_t : INVALID_OPERATION, default : 0U);         \
        return track_##name(NAMES(__VA_ARGS__), binding);                                          \
    }
#include "tracker/opencl/entry_points.def"
