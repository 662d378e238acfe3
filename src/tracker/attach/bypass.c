/* SPDX-License-Identifier: MIT */
/*
 * A library that is opened with RTLD_DEEPBIND, as Julia opens every library, binds straight to its
 * OpenCL loader, and only a layer sees its calls. So at exit this file looks for such libraries and
 * logs them, so that vgcl can report a gap in coverage.
 */
#include "tracker/attach/loader.h"
#include "tracker/base/lock.h"
#include "tracker/core/process.h"

/* A library that was loaded before the tracker forwards its calls to the tracker. */
static bool is_tracker_or_holds(const struct library *library, const void *address)
{
    return library_is_tracker(library) || library_contains(library, (uintptr_t)address);
}

static void check_import(const struct library *importer, const struct import *import, void *unused)
{
    const char *name = import->name;
    uintptr_t address = import->address;
    struct library first;

    (void)unused;
    if (name[0] == 'c' && name[1] == 'l' && entry_point_named(name) < ENTRY_COUNT &&
        !library_contains(importer, address) &&
        library_search(is_tracker_or_holds, as_pointer(address), &first) &&
        library_is_tracker(&first) && !library_contains(&first, address))
        loader_note(address, TRACK_BYPASSED);
}

static bool is_needed_loader(const struct library *library, const void *importer)
{
    return library_symbol(library, "clCreateContext", NULL) && library_needs(importer, library);
}

static bool check_imports(const struct library *library, const void *unused)
{
    (void)unused;
    if (library_search(is_needed_loader, library, NULL))
        library_each_import(library, check_import, NULL);
    return false;
}

__attribute__((destructor)) static void look_for_bypasses(void)
{
    if (!mode.attached)
        return;
    main_lock();
    library_search(check_imports, NULL, NULL);
    main_unlock();
}
