/* SPDX-License-Identifier: MIT */
#include "input/tracker/track_log.h"

#include "input/tracker/track_memory.h"
#include "util/array.h"
#include "util/directory.h"
#include "util/keyed.h"
#include "util/text.h"

struct reader {
    const char *path;
    const struct track_file *file;
    GHashTable *series;
    struct track_stacks *stacks;
    struct tracking *tracking;
};

static const char *module_path(const struct track_file *file, log_id id)
{
    const struct track_module *module = track_file_entry(file, id, TRACK_MODULE);
    return module ? intern(track_file_text(file, module->path)) : NULL;
}

static void read_header(const struct track_header *header, struct tracking *tracking)
{
    g_autofree char *command = g_strndup(header->command, sizeof header->command);

    tracking->pid = header->pid;
    tracking->parent_pid = header->parent_pid;
    tracking->started = header->started;
    tracking->command = *command ? intern(command) : NULL;
    tracking->under_valgrind = header->flags & TRACK_UNDER_VALGRIND;
    tracking->sanitizer =
        (struct sanitizing){header->flags & TRACK_UNDER_ASAN, header->flags & TRACK_UNDER_LSAN,
                            header->flags & TRACK_EXITED, header->flags & TRACK_DIED};
    tracking->saw_calls = header->flags & TRACK_ATTACHED;
    tracking->counts_memory = true;
    tracking->exited = header->flags & TRACK_EXITED;
    if (header->flags & TRACK_OVERFLOWED)
        coverage_note(&tracking->coverage, GAP_TRACKER_OVERFLOWED, NULL);
    if (header->flags & TRACK_INTERRUPTED)
        coverage_note(&tracking->coverage, GAP_TRACKER_INTERRUPTED, NULL);
}

static bool has_escaped(unsigned deeds)
{
    bool unwatched = !(deeds & (1U << TRACK_WATCHED));
    return !(deeds & (1U << TRACK_LAYERED)) && (unwatched || (deeds & (1U << TRACK_BYPASSED)));
}

static void read_loaders(const struct reader *reader)
{
    /* Loader's path -> a bit for each deed. */
    g_autoptr(GHashTable) deeds = g_hash_table_new(NULL, NULL);
    const struct track_loader *loader;

    for (uint64_t at = 0; (loader = track_file_next(reader->file, &at, TRACK_LOADER));) {
        const char *path = module_path(reader->file, loader->module);
        unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(deeds, path));
        g_hash_table_insert(deeds, (void *)path, GUINT_TO_POINTER(known | 1U << loader->deed % 32));
    }
    for (uint64_t at = 0; (loader = track_file_next(reader->file, &at, TRACK_LOADER));) {
        const char *path = module_path(reader->file, loader->module);
        if (has_escaped(GPOINTER_TO_UINT(g_hash_table_lookup(deeds, path))))
            coverage_note(&reader->tracking->coverage, GAP_NOT_ATTACHED, path);
    }
}

static void read_libraries(const struct reader *reader)
{
    const char *path;

    for (uint64_t at = 0; track_file_next(reader->file, &at, TRACK_MODULE);)
        if ((path = module_path(reader->file, (log_id)at)))
            g_ptr_array_add(reader->tracking->libraries, (void *)path);
}

static void read_drivers(const struct reader *reader)
{
    const struct track_file *file = reader->file;
    const struct track_driver *driver;

    for (uint64_t at = 0; (driver = track_file_next(file, &at, TRACK_DRIVER));) {
        const char *path = module_path(file, driver->module);
        const char *platform = track_file_text(file, driver->platform);
        const char *version = track_file_text(file, driver->version);
        if (path)
            drivers_add(reader->tracking->drivers, path, platform ? platform : "",
                        version ? version : "");
    }
}

static void read_open_calls(const struct reader *reader)
{
    const struct track_thread *thread;

    for (uint64_t at = 0; (thread = track_file_next(reader->file, &at, TRACK_THREAD));) {
        if (!thread->open_call)
            continue;
        struct open_call call = {track_stacks_api(reader->stacks, thread->open_call),
                                 track_stacks_get(reader->stacks, thread->open_call)};
        g_array_append_val(reader->tracking->open_calls, call);
    }
}

/*
 * Notes a gap and returns true if the program fetched an extension that the tracker does not know.
 */
static bool read_unknown_extensions(const struct reader *reader)
{
    const struct track_counter *counter;

    for (uint64_t at = 0; (counter = track_file_next(reader->file, &at, TRACK_COUNTER));)
        if (counter->subject.measure == TRACK_UNKNOWN_EXTENSION) {
            coverage_note(&reader->tracking->coverage, GAP_UNKNOWN_EXTENSION,
                          track_file_text(reader->file, counter->subject.detail));
            return true;
        }
    return false;
}

static struct object_record *add_record(const struct reader *reader,
                                        const struct track_counter *counter,
                                        enum object_state state)
{
    struct object_record *record = tracking_add_objects(reader->tracking);

    record->state = state;
    record->type = intern(object_type_words(counter->subject.object_type)->name);
    record->api = track_stacks_api(reader->stacks, counter->subject.stack);
    record->stack = track_stacks_get(reader->stacks, counter->subject.stack);
    record->count = track_alive(counter);
    record->occurrence = track_stacks_occurrence(reader->stacks, counter);
    record->bytes = record->count * counter->usual_bytes + counter->bytes;
    return record;
}

static void add_misuse(const struct reader *reader, const struct track_counter *counter,
                       enum object_state state, bool uncertain)
{
    struct object_record *record = add_record(reader, counter, state);

    record->created = track_stacks_get(reader->stacks, counter->subject.created);
    record->released = track_stacks_get(reader->stacks, counter->subject.released);
    record->uncertain = uncertain;
    record->kernel = intern(track_file_text(reader->file, counter->subject.detail));
    record->argument = counter->subject.number;
}

/* Offsets are multiples of 8 and below 2^30, which leaves five bits for the type. */
static void *creation_key(log_id stack, uint32_t type)
{
    G_STATIC_ASSERT(TYPE_COUNT <= 32);
    return GUINT_TO_POINTER(stack * 4 + type);
}

static uint64_t line_key(const struct reader *reader, const struct track_counter *counter)
{
    return frame_place(track_stacks_innermost(reader->stacks, counter->subject.stack));
}

/* The set of line_key() values that have objects alive. */
static GHashTable *find_leaking_lines(const struct reader *reader)
{
    GHashTable *lines = keyed_new(NULL);
    const struct track_counter *counter;

    for (uint64_t at = 0; (counter = track_file_next(reader->file, &at, TRACK_COUNTER));)
        if (counter->subject.measure == TRACK_LIVE && track_alive(counter))
            keyed_put(lines, line_key(reader, counter), lines);
    return lines;
}

static void add_creations(const struct reader *reader, uint64_t at,
                          const struct track_counter *counter, GHashTable *leaking_lines,
                          GHashTable *creations)
{
    g_autofree char *name = track_file_counter_name(reader->path, at);
    const GArray *samples = g_hash_table_lookup(reader->series, name);
    /* Most stacks released all their objects, and matter only if sampled or on a leaking line. */
    bool beside_leak =
        g_hash_table_size(leaking_lines) && keyed_get(leaking_lines, line_key(reader, counter));

    if (!beside_leak && !samples)
        return;
    struct object_record *record =
        add_record(reader, counter, track_alive(counter) ? OBJECT_ALIVE : OBJECT_RELEASED);
    record->ended = beside_leak ? counter->ended : 0;
    if (samples)
        g_array_append_vals(record->samples, samples->data, samples->len);
    g_hash_table_insert(creations,
                        creation_key(counter->subject.stack, counter->subject.object_type), record);
}

static void add_last_release(const struct reader *reader, const struct track_subject *subject,
                             GHashTable *creations)
{
    struct object_record *record =
        g_hash_table_lookup(creations, creation_key(subject->created, subject->object_type));

    if (record && record->ended)
        g_ptr_array_add(record->last_releases,
                        (void *)track_stacks_get(reader->stacks, subject->stack));
}

static void add_references(const struct reader *reader, const struct track_counter *counter,
                           GHashTable *creations)
{
    const struct track_subject *subject = &counter->subject;
    struct object_record *record =
        g_hash_table_lookup(creations, creation_key(subject->created, subject->object_type));

    if (!record || record->state != OBJECT_ALIVE)
        return;
    struct reference_count count = {track_stacks_get(reader->stacks, subject->stack),
                                    counter->count};
    g_array_append_val(subject->measure == TRACK_RETAINS ? record->retains : record->releases,
                       count);
}

static const char *text_at(const struct reader *reader, log_id id)
{
    return intern(track_file_text(reader->file, id));
}

static struct participant read_party(const struct reader *reader, log_id stack,
                                     const struct track_party *party)
{
    return (struct participant){
        .api = track_stacks_api(reader->stacks, stack),
        .use = text_at(reader, party->use),
        .kernel = text_at(reader, party->kernel),
        .argument = (int)(party->argument & G_MAXINT),
        .argument_name = text_at(reader, party->argument_name),
        .queue = track_stacks_get(reader->stacks, party->queue),
        .queue_number = party->queue_number,
    };
}

static const struct frame *read_kernel_site(const struct reader *reader,
                                            const struct track_kernel_access *access)
{
    return kernel_site_intern(text_at(reader, access->file), text_at(reader, access->function),
                              access->line & G_MAXINT);
}

static struct kernel_access read_kernel_access(const struct reader *reader, log_id id,
                                               const struct track_example *example)
{
    static const struct track_kernel_access none;
    const struct track_kernel_access *access =
        track_file_entry(reader->file, id, TRACK_KERNEL_ACCESS);

    if (!access)
        access = &none;
    const struct track_kernel_access *other =
        track_file_entry(reader->file, access->other, TRACK_KERNEL_ACCESS);
    struct kernel_access read = {
        .site = read_kernel_site(reader, access),
        .verb = text_at(reader, access->verb),
        .quote = text_at(reader, access->quote),
        .array = text_at(reader, access->array),
        .writes = access->writes,
        .axis = (char)(access->axis >= 'x' && access->axis <= 'z' ? access->axis : 0),
        .element = access->element,
        .nearest = example->offset,
        .farthest = example->items.farthest,
        .width = example->size,
        .items = example->items.count,
        .first_item = {example->items.first[0], example->items.first[1], example->items.first[2]},
        .dimensions = example->items.dimensions,
    };
    if (other) {
        read.other.site = read_kernel_site(reader, other);
        read.other.quote = text_at(reader, other->quote);
        read.other.verb = text_at(reader, other->verb);
        memcpy(read.other.item, example->items.other, sizeof read.other.item);
    }
    return read;
}

static void read_example(const struct reader *reader, const struct track_counter *counter,
                         struct diagnostic *diagnostic)
{
    static const struct track_example none;
    const struct track_example *example =
        track_file_entry(reader->file, counter->example, TRACK_EXAMPLE);

    if (!example)
        example = &none;
    diagnostic->buffer_size = example->buffer_size;
    diagnostic->argument_name = text_at(reader, example->argument_name);
    diagnostic->cause = example->cause;
    diagnostic->explanation = text_at(reader, example->explanation);
    if (diagnosis_row(diagnostic->diagnosis)->identity == IDENTITY_LINE)
        diagnostic->access = read_kernel_access(reader, counter->subject.other, example);
    if (diagnosis_row(diagnostic->diagnosis)->identity != IDENTITY_PAIR)
        return;
    diagnostic->first_use = track_stacks_get(reader->stacks, 0);
    diagnostic->other_stack = track_stacks_get(reader->stacks, counter->subject.other);
    diagnostic->own = read_party(reader, counter->subject.stack, &example->own);
    diagnostic->other = read_party(reader, counter->subject.other, &example->other);
    diagnostic->offset = example->offset;
    diagnostic->size = example->size;
}

static void add_diagnostic(const struct reader *reader, uint64_t at,
                           const struct track_counter *counter)
{
    const struct track_subject *subject = &counter->subject;
    struct diagnostic diagnostic = {
        .diagnosis = subject->measure - TRACK_FIRST_DIAGNOSIS,
        .id = at,
        .api = track_stacks_api(reader->stacks, subject->stack),
        .stack = track_stacks_get(reader->stacks, subject->stack),
        .created = track_stacks_get(reader->stacks, subject->created),
        .first_use = track_stacks_get(reader->stacks, subject->released),
        .text = intern(track_file_text(reader->file, subject->detail)),
        .number = subject->number,
        .count = counter->count,
        .occurrence = track_stacks_occurrence(reader->stacks, counter),
        .amount = counter->bytes,
        .limit = subject->limit,
    };

    read_example(reader, counter, &diagnostic);
    g_array_append_val(reader->tracking->diagnostics, diagnostic);
}

static void add_most_bytes(const struct reader *reader, GHashTable *creations)
{
    const struct track_holding *holding;

    for (uint64_t at = 0; (holding = track_file_next(reader->file, &at, TRACK_HOLDING));)
        for (enum object_type type = 0; type < TYPE_COUNT; type++) {
            struct object_record *record =
                g_hash_table_lookup(creations, creation_key(holding->stack, type));
            if (record && record->samples->len)
                record->most_bytes += holding->most_bytes;
        }
}

static void read_counters(const struct reader *reader)
{
    g_autoptr(GHashTable) creations = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) leaking_lines = find_leaking_lines(reader);
    bool uncertain = read_unknown_extensions(reader);
    const struct track_counter *counter;

    for (uint64_t at = 0; (counter = track_file_next(reader->file, &at, TRACK_COUNTER));) {
        enum track_measure measure = counter->subject.measure;

        if (measure == TRACK_LIVE)
            add_creations(reader, at, counter, leaking_lines, creations);
        else if (measure == TRACK_LAST_RELEASE)
            add_last_release(reader, &counter->subject, creations);
        else if (!counter->count)
            continue;
        else if (measure == TRACK_RETAINS || measure == TRACK_RELEASES)
            add_references(reader, counter, creations);
        else if (measure == TRACK_OVER_RELEASED)
            add_misuse(reader, counter, OBJECT_OVER_RELEASED, uncertain);
        else if (measure == TRACK_USED_AFTER_RELEASE)
            add_misuse(reader, counter, OBJECT_USED_AFTER_RELEASE, uncertain);
        else if (measure >= TRACK_FIRST_DIAGNOSIS)
            add_diagnostic(reader, at, counter);
    }
    add_most_bytes(reader, creations);
}

static void read_file(struct reader *reader, struct symbolizer *symbolizer)
{
    read_header(&reader->file->header, reader->tracking);
    read_loaders(reader);
    if (!reader->tracking->saw_calls) {
        read_libraries(reader);
        return;
    }
    reader->stacks = track_stacks_new(reader->file, symbolizer);
    read_drivers(reader);
    read_counters(reader);
    read_open_calls(reader);
    track_memory_read(reader->file, reader->stacks, reader->tracking->pools);
    track_stacks_free(reader->stacks);
}

GPtrArray *track_log_read(const char *directory, GHashTable *series)
{
    GPtrArray *trackings = g_ptr_array_new_with_free_func((GDestroyNotify)tracking_free);
    g_autoptr(GPtrArray) paths = directory_list(directory, "", TRACK_SUFFIX, NULL);
    struct symbolizer *symbolizer = symbolizer_new();

    FOR_EACH(char, path, paths) {
        g_autoptr(GError) error = NULL;
        struct track_file *file = track_file_load(path, &error);
        struct reader reader = {path, file, series, NULL, tracking_new()};

        reader.tracking->name = intern(text_base_name(path));
        if (file)
            read_file(&reader, symbolizer);
        else
            coverage_note(&reader.tracking->coverage, GAP_TRACKER_LOG_DAMAGED, error->message);
        g_ptr_array_add(trackings, reader.tracking);
        track_file_free(file);
    }
    symbolizer_free(symbolizer);
    return trackings;
}
