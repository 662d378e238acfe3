/* SPDX-License-Identifier: MIT */
#include "input/tracker/track_log.h"

#include "input/tracker/symbolize.h"
#include "input/tracker/track_file.h"
#include "util/array.h"
#include "util/directory.h"

#include <string.h>
#include <sys/stat.h>

struct reader {
    const struct track_context *context;
    struct log *log;
    struct symbolizer *symbolizer;
    const char *path;
    struct track_file *file;
};

static const char *const type_names[TRACK_OBJECT_TYPES] = {
    [TRACK_CONTEXT] = "cl_context",
    [TRACK_QUEUE] = "cl_command_queue",
    [TRACK_MEM] = "cl_mem",
    [TRACK_SAMPLER] = "cl_sampler",
    [TRACK_PROGRAM] = "cl_program",
    [TRACK_KERNEL] = "cl_kernel",
    [TRACK_EVENT] = "cl_event",
    [TRACK_DEVICE] = "cl_device_id",
    [TRACK_SVM] = "svm",
    [TRACK_USM] = "usm",
    [TRACK_MAPPING] = "mapping",
};

static bool is_unchanged(const struct track_module *module)
{
    struct stat status;
    return stat(module->path, &status) == 0 && (uint64_t)status.st_size == module->file_size &&
           status.st_mtime == module->modified;
}

static const struct stack *stack_at(const struct reader *reader, uint32_t offset)
{
    const struct track_site *site = track_file_entry(reader->file, offset, TRACK_SITE);
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    size_t depth = site ? (site->entry.size - sizeof *site) / sizeof *site->frames : 0;

    for (size_t i = 0; i < depth; i++) {
        const struct track_frame *at = &site->frames[i];
        const struct track_module *module =
            track_file_entry(reader->file, at->module, TRACK_MODULE);
        struct frame bare = {.ip = at->pc, .object = module ? module->path : NULL};
        if (module && is_unchanged(module))
            symbolize(reader->symbolizer, module->path, module->bias, at->pc, frames);
        else
            g_ptr_array_add(frames, (void *)frame_intern(&bare));
        if (g_strcmp0(((struct frame *)frames->pdata[frames->len - 1])->name, "main") == 0)
            break;
    }
    return stack_intern((void *)frames->pdata, frames->len);
}

static enum object_state state_of(const struct reader *reader, const struct track_counter *counter)
{
    const struct track_header *header = &reader->file->header;

    if (counter->subject.measure == TRACK_OVER_RELEASED)
        return OBJECT_OVER_RELEASED;
    if (counter->subject.measure == TRACK_USED_AFTER_RELEASE)
        return OBJECT_USED_AFTER_RELEASE;
    if (!counter->count)
        return OBJECT_RELEASED;
    /* _exit() runs no destructor, but the supervisor saw how the main process ended. */
    bool exited = header->pid == reader->context->main_pid ? !reader->context->main_killed
                                                           : header->flags & TRACK_EXITED;
    return exited ? OBJECT_UNRELEASED : OBJECT_LIVE;
}

static struct object_site *add_site(const struct reader *reader,
                                    const struct track_counter *counter, const GArray *samples)
{
    const struct track_subject *subject = &counter->subject;
    const struct track_site *call = track_file_entry(reader->file, subject->site, TRACK_SITE);
    struct object_site *site = log_add_objects(reader->log);

    site->state = state_of(reader, counter);
    site->type = intern(type_names[subject->object_type]);
    site->api = intern(call ? call->api : "an OpenCL call");
    site->stack = stack_at(reader, subject->site);
    site->count = counter->count;
    site->bytes = counter->bytes;
    if (samples)
        g_array_append_vals(site->samples, samples->data, samples->len);
    if (subject->measure != TRACK_LIVE) {
        site->created = stack_at(reader, subject->created);
        site->released = stack_at(reader, subject->released);
        site->uncertain = reader->file->header.flags & TRACK_BLIND;
    }
    return site;
}

static void read_counters(const struct reader *reader)
{
    g_autoptr(GHashTable) creations = g_hash_table_new(NULL, NULL);
    const struct track_counter *counter;

    for (uint64_t at = 0; (counter = track_file_next(reader->file, &at, TRACK_COUNTER));) {
        const struct track_subject *subject = &counter->subject;
        g_autofree char *name = track_file_counter_name(reader->path, at);
        const GArray *samples = g_hash_table_lookup(reader->context->series, name);
        /* Offsets are multiples of 8, so doubling one leaves room for the type. */
        guint creation =
            (subject->created ? subject->created : subject->site) * 2U + subject->object_type;

        if (subject->measure == TRACK_RETAINED) {
            struct object_site *site = g_hash_table_lookup(creations, GUINT_TO_POINTER(creation));
            if (site && counter->count)
                g_ptr_array_add(site->retains, (void *)stack_at(reader, subject->site));
        } else if (counter->count || samples) {
            struct object_site *site = add_site(reader, counter, samples);
            if (subject->measure == TRACK_LIVE)
                g_hash_table_insert(creations, GUINT_TO_POINTER(creation), site);
        }
    }
}

static void read_file(const struct reader *reader)
{
    const struct track_file *file = reader->file;
    const struct track_module *module;
    const struct track_driver *driver;

    if (file->header.flags & TRACK_OVERFLOWED)
        log_incomplete(reader->log, "the tracker ran out of memory or disk, and missed objects");
    if (!(file->header.flags & TRACK_ATTACHED)) {
        for (uint64_t at = 0; (module = track_file_next(file, &at, TRACK_MODULE));)
            g_ptr_array_add(reader->log->unwatched, (void *)intern(module->path));
        return;
    }
    reader->log->attached = true;
    for (uint64_t at = 0; (driver = track_file_next(file, &at, TRACK_DRIVER));)
        if ((module = track_file_entry(file, driver->module, TRACK_MODULE)))
            drivers_add(reader->log->drivers, module->path, driver->platform, driver->version);
    read_counters(reader);
}

void track_log_read(const char *directory, const struct track_context *context, struct log *log)
{
    g_autoptr(GPtrArray) paths = directory_list(directory, "", TRACK_SUFFIX, NULL);
    struct reader reader = {.context = context, .log = log, .symbolizer = symbolizer_new()};

    FOR_EACH(char, path, paths) {
        g_autoptr(GError) error = NULL;
        reader.path = path;
        reader.file = track_file_load(path, &error);
        if (reader.file)
            read_file(&reader);
        else
            log_incomplete(log, "%s", error->message);
        track_file_free(reader.file);
    }
    symbolizer_free(reader.symbolizer);
}
