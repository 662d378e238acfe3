/* SPDX-License-Identifier: MIT */
#include "input/tracker/track_stacks.h"

#include "util/hash.h"
#include "util/keyed.h"
#include "util/text.h"

#include <sys/stat.h>

#define MOST_INLINED 256

struct track_stacks {
    const struct track_file *file;
    struct symbolizer *symbolizer;
    GHashTable *frames; /* id -> struct stack: the frame and those inlined into it */
    /* OpenCL function name's id, or key_of_line() -> stacks, for keyed_list(). */
    GHashTable *sharers;
};

struct track_stacks *track_stacks_new(const struct track_file *file, struct symbolizer *symbolizer)
{
    struct track_stacks *stacks = g_new(struct track_stacks, 1);

    *stacks =
        (struct track_stacks){file, symbolizer, g_hash_table_new(NULL, NULL), keyed_lists_new()};
    return stacks;
}

void track_stacks_free(struct track_stacks *stacks)
{
    if (!stacks)
        return;
    g_hash_table_unref(stacks->frames);
    g_hash_table_unref(stacks->sharers);
    g_free(stacks);
}

/* A file that was replaced since the run would give wrong names. */
static bool is_file_that_ran(struct symbolizer *symbolizer, const struct track_module *module,
                             const struct frame *frame)
{
    struct stat status;

    if (frame->build_id)
        return frame->build_id == symbolizer_build_id(symbolizer, frame->object);
    return stat(frame->object, &status) == 0 && (uint64_t)status.st_size == module->file_size &&
           track_nanoseconds(status.st_mtim) == module->modified;
}

static void add_native(const struct track_stacks *stacks, const struct track_native_frame *native,
                       GPtrArray *frames)
{
    const struct track_module *module =
        track_file_entry(stacks->file, native->module, TRACK_MODULE);
    struct frame frame = {.ip = native->address};

    if (module && (frame.object = intern(track_file_text(stacks->file, module->path)))) {
        frame.offset = native->address - module->bias;
        frame.build_id = build_id_text(module->build_id, module->build_id_size);
    }
    if (frame.object && is_file_that_ran(stacks->symbolizer, module, &frame))
        symbolize(stacks->symbolizer, &frame, frames);
    else
        g_ptr_array_add(frames, (void *)frame_intern(&frame));
}

static void add_script(const struct track_stacks *stacks, const struct track_script_frame *script,
                       GPtrArray *frames)
{
    const char *path = track_file_text(stacks->file, script->file);
    struct frame frame = {
        .name = track_file_text(stacks->file, script->function),
        .file = path ? text_base_name(path) : NULL,
        .line = script->line,
        .script = true,
    };
    g_autofree char *dir = frame.file != path ? g_path_get_dirname(path) : NULL;

    frame.dir = dir;
    g_ptr_array_add(frames, (void *)frame_intern(&frame));
}

static const struct stack *frames_at(struct track_stacks *stacks, log_id id)
{
    const struct stack *known = g_hash_table_lookup(stacks->frames, GUINT_TO_POINTER(id));

    if (known)
        return known;
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    const struct track_native_frame *native =
        track_file_entry(stacks->file, id, TRACK_NATIVE_FRAME);
    const struct track_script_frame *script;

    if (native)
        add_native(stacks, native, frames);
    for (log_id at = id; frames->len < MOST_INLINED &&
                         (script = track_file_entry(stacks->file, at, TRACK_SCRIPT_FRAME));
         at = script->inlined_in)
        add_script(stacks, script, frames);
    known = stack_intern((void *)frames->pdata, frames->len);
    g_hash_table_insert(stacks->frames, GUINT_TO_POINTER(id), (void *)known);
    return known;
}

/* Stacks stop at main, as Valgrind's do. */
static bool ends_in_main(const GPtrArray *frames)
{
    const struct frame *last = frames->len ? frames->pdata[frames->len - 1] : NULL;
    return last && !last->script && g_strcmp0(last->name, "main") == 0;
}

const struct stack *track_stacks_get(struct track_stacks *stacks, log_id id)
{
    const struct track_stack *stack = track_file_entry(stacks->file, id, TRACK_STACK);
    g_autoptr(GPtrArray) frames = g_ptr_array_new();

    for (uint32_t i = 0; stack && i < stack->depth && !ends_in_main(frames); i++) {
        const struct stack *part = frames_at(stacks, ((const log_id *)(stack + 1))[i]);
        for (unsigned n = 0; n < part->depth; n++)
            g_ptr_array_add(frames, (void *)part->frames[n]);
    }
    return stack_intern((void *)frames->pdata, frames->len);
}

const struct frame *track_stacks_innermost(struct track_stacks *stacks, log_id id)
{
    const struct track_stack *stack = track_file_entry(stacks->file, id, TRACK_STACK);
    const struct stack *part =
        stack && stack->depth ? frames_at(stacks, *(const log_id *)(stack + 1)) : NULL;

    return part && part->depth ? part->frames[0] : NULL;
}

const char *track_stacks_api(const struct track_stacks *stacks, log_id id)
{
    const struct track_stack *stack = track_file_entry(stacks->file, id, TRACK_STACK);
    const char *api = stack ? track_file_text(stacks->file, stack->api) : NULL;

    return intern(api ? api : "an OpenCL call");
}

/*
 * Returns a key that is equal for stacks that call one OpenCL function from one line and, if
 * `with_callers`, through the same callers.
 */
static uint64_t key_of_line(struct track_stacks *stacks, log_id id, bool with_callers)
{
    const struct track_stack *stack = track_file_entry(stacks->file, id, TRACK_STACK);
    uint64_t key = hash_number(frame_exact_place(track_stacks_innermost(stacks, id)), stack->api);

    for (uint32_t i = 1; with_callers && i < stack->depth; i++)
        key = hash_number(key, ((const log_id *)(stack + 1))[i]);
    return hash_number(key, with_callers);
}

static guint count_sharers(struct track_stacks *stacks, log_id id, bool with_callers)
{
    return keyed_list(stacks->sharers, key_of_line(stacks, id, with_callers))->len;
}

static void find_sharers(struct track_stacks *stacks, log_id api)
{
    const struct track_stack *stack;

    if (!keyed_list(stacks->sharers, api)->len)
        for (uint64_t at = 0; (stack = track_file_next(stacks->file, &at, TRACK_STACK));)
            if (stack->api == api) {
                keyed_append(stacks->sharers, api, stack);
                keyed_append(stacks->sharers, key_of_line(stacks, (log_id)at, false), stack);
                keyed_append(stacks->sharers, key_of_line(stacks, (log_id)at, true), stack);
            }
}

struct occurrence track_stacks_occurrence(struct track_stacks *stacks,
                                          const struct track_counter *counter)
{
    log_id id = counter->subject.stack;
    const struct track_stack *own = track_file_entry(stacks->file, id, TRACK_STACK);

    if (!own || !counter->first_call)
        return (struct occurrence){0};
    find_sharers(stacks, own->api);
    /* An unrolled loop has several stacks for one call site, and their order is unknown. */
    if (count_sharers(stacks, id, true) > 1)
        return (struct occurrence){0};
    return (struct occurrence){counter->first_call, MAX(own->calls, counter->first_call),
                               count_sharers(stacks, id, false) > 1};
}
