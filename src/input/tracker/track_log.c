/* SPDX-License-Identifier: MIT */
#include "input/tracker/track_log.h"

#include "input/tracker/symbolize.h"
#include "input/tracker/track_file.h"
#include "util/array.h"
#include "util/directory.h"
#include "util/text.h"

#include <string.h>
#include <sys/stat.h>

struct reader {
    GHashTable *series;
    struct tracking *tracking;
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

static enum object_state state_of(const struct track_counter *counter)
{
    if (counter->subject.measure == TRACK_OVER_RELEASED)
        return OBJECT_OVER_RELEASED;
    if (counter->subject.measure == TRACK_USED_AFTER_RELEASE)
        return OBJECT_USED_AFTER_RELEASE;
    return counter->count ? OBJECT_ALIVE : OBJECT_RELEASED;
}

static struct object_record *add_site(const struct reader *reader,
                                      const struct track_counter *counter, const GArray *samples)
{
    const struct track_subject *subject = &counter->subject;
    const struct track_site *call = track_file_entry(reader->file, subject->site, TRACK_SITE);
    struct object_record *site = tracking_add_objects(reader->tracking);

    site->state = state_of(counter);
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
        const GArray *samples = g_hash_table_lookup(reader->series, name);
        /* Offsets are multiples of 8, so doubling one leaves room for the type. */
        guint creation =
            (subject->created ? subject->created : subject->site) * 2U + subject->object_type;

        if (subject->measure == TRACK_RETAINED) {
            struct object_record *site = g_hash_table_lookup(creations, GUINT_TO_POINTER(creation));
            if (site && counter->count)
                g_array_append_vals(site->retains,
                                    &(struct reference_count){stack_at(reader, subject->site), 0},
                                    1);
        } else if (counter->count || samples) {
            struct object_record *site = add_site(reader, counter, samples);
            if (subject->measure == TRACK_LIVE)
                g_hash_table_insert(creations, GUINT_TO_POINTER(creation), site);
        }
    }
}

static void read_header(const struct track_header *header, struct tracking *tracking)
{
    g_autofree char *command = g_strndup(header->command, sizeof header->command);
    g_autofree char *extension = g_strndup(header->extension, sizeof header->extension);

    tracking->pid = header->pid;
    tracking->parent_pid = header->parent_pid;
    tracking->started = header->started;
    tracking->command = *command ? intern(command) : NULL;
    tracking->under_valgrind = header->flags & TRACK_UNDER_VALGRIND;
    tracking->saw_calls = header->flags & TRACK_ATTACHED;
    tracking->exited = header->flags & TRACK_EXITED;
    if (header->flags & TRACK_OVERFLOWED)
        coverage_note(&tracking->coverage, GAP_TRACKER_OVERFLOWED, NULL);
    if (header->flags & TRACK_LOADER_REOPENED)
        coverage_note(&tracking->coverage, GAP_LOADER_REOPENED, NULL);
    if (header->flags & TRACK_BLIND)
        coverage_note(&tracking->coverage, GAP_UNKNOWN_EXTENSION, extension);
}

static void read_file(const struct reader *reader)
{
    const struct track_file *file = reader->file;
    const struct track_module *module;
    const struct track_driver *driver;

    read_header(&file->header, reader->tracking);
    if (!(file->header.flags & TRACK_ATTACHED)) {
        for (uint64_t at = 0; (module = track_file_next(file, &at, TRACK_MODULE));)
            g_ptr_array_add(reader->tracking->libraries, (void *)intern(module->path));
        return;
    }
    for (uint64_t at = 0; (driver = track_file_next(file, &at, TRACK_DRIVER));)
        if ((module = track_file_entry(file, driver->module, TRACK_MODULE)))
            drivers_add(reader->tracking->drivers, module->path, driver->platform, driver->version);
    read_counters(reader);
}

GPtrArray *track_log_read(const char *directory, GHashTable *series)
{
    GPtrArray *trackings = g_ptr_array_new_with_free_func((GDestroyNotify)tracking_free);
    g_autoptr(GPtrArray) paths = directory_list(directory, "", TRACK_SUFFIX, NULL);
    struct reader reader = {.series = series, .symbolizer = symbolizer_new()};

    FOR_EACH(char, path, paths) {
        g_autoptr(GError) error = NULL;
        reader.path = path;
        reader.file = track_file_load(path, &error);
        reader.tracking = tracking_new();
        reader.tracking->name = intern(text_base_name(path));
        if (reader.file)
            read_file(&reader);
        else
            coverage_note(&reader.tracking->coverage, GAP_TRACKER_LOG_DAMAGED, error->message);
        g_ptr_array_add(trackings, reader.tracking);
        track_file_free(reader.file);
    }
    symbolizer_free(reader.symbolizer);
    return trackings;
}
