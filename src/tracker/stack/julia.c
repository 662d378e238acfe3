/* SPDX-License-Identifier: MIT */
#include "tracker/stack/julia.h"

#include "tracker/base/lock.h"

#include <stdlib.h>

/* The minor versions of Julia 1 whose jl_frame_t is known to match struct julia_frame. */
#define OLDEST 6
#define NEWEST 12

#define TOP_LEVEL "top-level scope"

struct julia_frame {
    char *function;
    char *file;
    int line;
    void *method;
    int from_c;
    int inlined;
};

/*
 * The type of jl_getFunctionInfo(). Unlike jl_lookup_code_address(), that function cannot start the
 * garbage collector and its finalizers.
 */
typedef int look_up_function(struct julia_frame **frames, uintptr_t address, int skip_c,
                             int skip_inlined);

static const char *const *top_level_file;
static const int *top_level_line;

static bool is_julia(const struct library *library, const void *unused)
{
    (void)unused;
    return library_symbol(library, "jl_ver_minor", NULL) != 0;
}

/* NULL if this version of Julia is not supported, or this thread is not one of Julia's. */
static look_up_function *look_up_in(const struct library *julia)
{
    int (*major)(void) = as_pointer(library_symbol(julia, "jl_ver_major", NULL));
    int (*minor)(void) = as_pointer(library_symbol(julia, "jl_ver_minor", NULL));
    void *(*task)(void) = as_pointer(library_symbol(julia, "jl_get_pgcstack", NULL));

    if (!major || !minor || major() != 1 || minor() < OLDEST || minor() > NEWEST || !task ||
        !task())
        return NULL;
    return as_pointer(library_symbol(julia, "jl_getFunctionInfo", NULL));
}

static log_id ask(look_up_function *look_up, uintptr_t address)
{
    struct julia_frame *frames = NULL;
    log_id outer = 0;

    for (int i = look_up(&frames, address, true, false); i-- > 0;) {
        const struct julia_frame *told = &frames[i];
        if (!told->from_c && told->function && told->file) {
            struct track_script_frame frame = {log_text(told->file), log_text(told->function),
                                               told->line > 0 ? (uint32_t)told->line : 0, outer};
            outer = log_intern(TRACK_SCRIPT_FRAME, &frame, sizeof frame);
        }
        free(told->function);
        free(told->file);
    }
    free(frames);
    return outer;
}

log_id julia_frame_at(uintptr_t address)
{
    struct library julia;

    main_lock();
    bool present = library_search(is_julia, NULL, &julia);
    bool generated = present && !library_at(address, NULL);
    main_unlock();
    if (!present)
        return 0;

    look_up_function *look_up = look_up_in(&julia);
    if (look_up || !generated)
        return look_up ? ask(look_up, address) : 0;
    struct track_script_frame unknown = {.function = log_text(TRACK_UNTOLD("Julia"))};
    return log_intern(TRACK_SCRIPT_FRAME, &unknown, sizeof unknown);
}

bool julia_runs_top_level(const struct library *library, uintptr_t address)
{
    size_t size = 0;
    uintptr_t function = library_symbol(library, "ijl_toplevel_eval_in", &size);

    if (!function)
        function = library_symbol(library, "jl_toplevel_eval_in", &size);
    if (address - function >= size)
        return false;
    top_level_file = as_pointer(library_symbol(library, "jl_filename", NULL));
    top_level_line = as_pointer(library_symbol(library, "jl_lineno", NULL));
    return true;
}

log_id julia_top_level_frame(void)
{
    if (!top_level_file || !top_level_line || !*top_level_file || *top_level_line <= 0)
        return 0;
    struct track_script_frame frame = {log_text(*top_level_file), log_text(TOP_LEVEL),
                                       (uint32_t)*top_level_line, 0};
    return log_intern(TRACK_SCRIPT_FRAME, &frame, sizeof frame);
}

bool julia_is_top_level(log_id frame)
{
    const struct track_script_frame *outermost = log_content(frame);

    while (outermost->inlined_in)
        outermost = log_content(outermost->inlined_in);
    return outermost->function == log_text(TOP_LEVEL);
}
