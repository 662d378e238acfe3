/* SPDX-License-Identifier: MIT */
/* C has no closures, so each entry point has a fixed number of wrappers, with a slot for each. */
#include "tracker/core/wrappers.h"

#include "tracker/base/lock.h"
#include "tracker/core/process.h"
#include "tracker/core/track.h"
#include "tracker/log/log.h"
#include "tracker/stack/library.h"

#include <string.h>

/* Each loader or driver that supplies a function needs a wrapper of its own, built in advance. */
#define SLOTS 8
#define EACH_SLOT(f, ...)                                                                     \
    f(0, __VA_ARGS__) f(1, __VA_ARGS__) f(2, __VA_ARGS__) f(3, __VA_ARGS__) f(4, __VA_ARGS__) \
        f(5, __VA_ARGS__) f(6, __VA_ARGS__) f(7, __VA_ARGS__)

static struct slot {
    struct binding binding;
    uint64_t library; /* a key for the library that held the target */
} slots[SLOTS][ENTRY_COUNT];

#define DEFINE_WRAPPER(slot, name, result, ...)                                      \
    static C_TYPE(result) name##_##slot(PARAMETERS(__VA_ARGS__))                     \
    {                                                                                \
        return track_##name(NAMES(__VA_ARGS__), &slots[slot][ENTRY_##name].binding); \
    }
#define CALL(...) EACH_SLOT(DEFINE_WRAPPER, __VA_ARGS__)
#include "tracker/opencl/entry_points.def"

static const any_function wrappers[ENTRY_COUNT][SLOTS] = {
#define NAME_WRAPPER(slot, name) (any_function) name##_##slot,
#define CALL(name, ...) {EACH_SLOT(NAME_WRAPPER, name)},
#include "tracker/opencl/entry_points.def"
};

static uint64_t library_key(any_function function)
{
    struct library library;

    if (!library_at((uintptr_t)function, &library))
        return 0;
    return key_add_bytes(key_of(library.bias), library.name, strlen(library.name));
}

/*
 * The slot that has this target, or else a free slot, or else a slot whose target has been
 * unloaded. SLOTS if there is none.
 */
static unsigned choose_slot(enum entry_id id, any_function target)
{
    unsigned i = 0;

    while (i < SLOTS && slots[i][id].binding.target && slots[i][id].binding.target != target)
        i++;
    if (i < SLOTS)
        return i;
    for (i = 0; i < SLOTS && slots[i][id].library == library_key(slots[i][id].binding.target);)
        i++;
    return i;
}

any_function binding_wrap(enum entry_id id, const struct binding *binding)
{
    struct library library;

    main_lock();
    bool own = library_at((uintptr_t)binding->target, &library) && library_is_tracker(&library);
    unsigned i = own ? SLOTS : choose_slot(id, binding->target);
    if (i < SLOTS)
        slots[i][id] = (struct slot){*binding, library_key(binding->target)};
    else if (!own && process_start())
        log_flag(TRACK_OVERFLOWED);
    main_unlock();
    return i < SLOTS ? wrappers[id][i] : binding->target;
}
