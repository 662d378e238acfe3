/* SPDX-License-Identifier: MIT */
#include "tracker/attach/loader.h"

#include "tracker/base/lock.h"
#include "tracker/core/process.h"
#include "tracker/stack/module.h"

#include <errno.h>

struct binding loader_bind(const struct library *library, uintptr_t function)
{
    struct binding binding = {.target = (any_function)as_pointer(function)};

    for (enum own_call own_call = 0; own_call < OWN_CALLS; own_call++)
        binding.loader.functions[own_call] = (any_function)as_pointer(
            library_symbol(library, entry_points[own_call_entries[own_call]].name, NULL));
    return binding;
}

void loader_note(uintptr_t address, enum track_deed deed)
{
    int program_errno = errno;
    struct library library;

    if (!process_start())
        return;
    main_lock();
    if (library_at(address, &library))
        log_intern(TRACK_LOADER, &(struct track_loader){module_of(&library), deed},
                   sizeof(struct track_loader));
    main_unlock();
    errno = program_errno;
}
