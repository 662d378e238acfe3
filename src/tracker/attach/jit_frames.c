/* SPDX-License-Identifier: MIT */
/*
 * libgcc allocates and frees under the lock that guards a JIT's unwinding tables. AddressSanitizer
 * unwinds in every malloc() and free(), and so deadlocks on that lock. So once OpenCL is in use
 * under AddressSanitizer, such tables are not registered. That is safe for kernels, since no
 * exception passes through them.
 */
#include "tracker/base/lock.h"
#include "tracker/base/table.h"
#include "tracker/core/process.h"
#include "tracker/stack/library.h"

typedef void frame_function(void *tables);

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
EXPORTED frame_function __register_frame, __deregister_frame;

static struct table withheld = {.slot_size = sizeof(uint64_t)};

static bool defines(const struct library *library, const void *name)
{
    return !library_is_tracker(library) && library_symbol(library, name, NULL);
}

static void pass_on(const char *name, void *tables)
{
    struct library library;

    if (library_search(defines, name, &library))
        ((frame_function *)as_pointer(library_symbol(&library, name, NULL)))(tables);
}

void __register_frame(void *tables)
{
    bool withhold = mode.under_asan && mode.attached;

    if (withhold) {
        main_lock();
        withhold = table_insert(&withheld, key_of((uintptr_t)tables)) != NULL;
        main_unlock();
    }
    if (!withhold)
        pass_on("__register_frame", tables);
}

void __deregister_frame(void *tables)
{
    void *slot = NULL;

    if (mode.under_asan) {
        main_lock();
        if ((slot = table_find(&withheld, key_of((uintptr_t)tables))))
            table_remove(&withheld, slot);
        main_unlock();
    }
    if (!slot)
        pass_on("__deregister_frame", tables);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
