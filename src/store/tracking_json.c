/* SPDX-License-Identifier: MIT */
#include "store/tracking_json.h"

#include "model/log_json.h"
#include "store/pools_json.h"
#include "util/array.h"
#include "util/diag.h"

static const char *const state_names[OBJECT_STATE_COUNT] = {
    [OBJECT_ALIVE] = "alive",
    [OBJECT_RELEASED] = "released",
    [OBJECT_OVER_RELEASED] = "over-released",
    [OBJECT_USED_AFTER_RELEASE] = "used-after-release",
};

json_t *coverage_to_json(const struct coverage *coverage)
{
    if (!coverage->gap)
        return json_null();
    return json_pack("{ssso}", "gap", gap_name(coverage->gap), "detail",
                     json_text(coverage->detail));
}

struct coverage coverage_from_json(const json_t *value)
{
    enum gap gap = json_is_object(value) ? gap_parse(json_get_text(value, "gap")) : GAP_NONE;

    return (struct coverage){gap == GAP_COUNT ? GAP_TRACKER_LOG_DAMAGED : gap,
                             intern(json_get_text(value, "detail"))};
}

/* ---- Writing */

static json_t *write_reference_counts(struct frame_table *table, const GArray *counts)
{
    json_t *array = json_array();

    for (guint i = 0; i < counts->len; i++) {
        const struct reference_count *count = &g_array_index(counts, struct reference_count, i);
        json_array_append_new(array, json_pack("{soso}", "calls", json_count(count->calls), "stack",
                                               stack_to_json(table, count->stack)));
    }
    return array;
}

static json_t *write_objects(struct frame_table *table, const struct object_record *record)
{
    json_t *item = json_pack("{sssosososo}", "state", state_names[record->state], "type",
                             json_text(record->type), "api", json_text(record->api), "count",
                             json_count(record->count), "bytes", json_count(record->bytes));

    json_object_set_new(item, "stack", stack_to_json(table, record->stack));
    if (record->released) {
        json_object_set_new(item, "created", stack_to_json(table, record->created));
        json_object_set_new(item, "released", stack_to_json(table, record->released));
        json_object_set_new(item, "uncertain", json_boolean(record->uncertain));
    }
    if (record->kernel) {
        json_object_set_new(item, "kernel", json_text(record->kernel));
        json_object_set_new(item, "argument", json_integer(record->argument));
    }
    if (record->retains->len) {
        json_object_set_new(item, "retains", write_reference_counts(table, record->retains));
        json_object_set_new(item, "releases", write_reference_counts(table, record->releases));
    }
    if (record->ended) {
        json_t *stacks = json_array();
        FOR_EACH(const struct stack, stack, record->last_releases)
            json_array_append_new(stacks, stack_to_json(table, stack));
        json_object_set_new(item, "ended", json_count(record->ended));
        json_object_set_new(item, "last_releases", stacks);
    }
    if (record->occurrence.first)
        json_object_set_new(item, "first", occurrence_to_json(record->occurrence));
    if (record->most_bytes)
        json_object_set_new(item, "most_bytes", json_count(record->most_bytes));
    if (record->samples->len)
        json_object_set_new(item, "samples", samples_to_json(record->samples));
    return item;
}

static json_t *write_participant(struct frame_table *table, const struct participant *participant)
{
    return json_pack("{sosososisososo}", "api", json_text(participant->api), "use",
                     json_text(participant->use), "kernel", json_text(participant->kernel),
                     "argument", participant->argument, "argument_name",
                     json_text(participant->argument_name), "queue",
                     stack_to_json(table, participant->queue), "queue_number",
                     json_count(participant->queue_number));
}

static void write_pair(struct frame_table *table, const struct diagnostic *diagnostic, json_t *item)
{
    json_object_set_new(item, "other_stack", stack_to_json(table, diagnostic->other_stack));
    json_object_set_new(item, "own", write_participant(table, &diagnostic->own));
    json_object_set_new(item, "other", write_participant(table, &diagnostic->other));
    json_object_set_new(item, "offset", json_count(diagnostic->offset));
    json_object_set_new(item, "size", json_count(diagnostic->size));
}

static json_t *write_item(const struct kernel_access *access, const uint64_t item[3])
{
    json_t *array = json_array();

    for (unsigned i = 0; i < MIN(access->dimensions, 3); i++)
        json_array_append_new(array, json_count(item[i]));
    return array;
}

static json_t *write_kernel_line(const struct frame *site, const char *quote, const char *verb)
{
    g_autofree char *path = frame_path(site);

    return json_pack("{sososisoso}", "file", json_text(path), "function", json_text(site->name),
                     "line", (int)site->line, "quote", json_text(quote), "verb", json_text(verb));
}

static json_t *write_kernel_access(const struct kernel_access *access)
{
    json_t *object = write_kernel_line(access->site, access->quote, access->verb);

    json_object_update_new(
        object,
        json_pack("{sosbss#sosososososo}", "array", json_text(access->array), "writes",
                  access->writes, "axis", &access->axis, access->axis != 0, "element",
                  json_count(access->element), "nearest", json_count(access->nearest), "farthest",
                  json_count(access->farthest), "width", json_count(access->width), "items",
                  json_count(access->items), "first_item", write_item(access, access->first_item)));
    if (access->other.site) {
        json_t *other =
            write_kernel_line(access->other.site, access->other.quote, access->other.verb);
        json_object_set_new(other, "item", write_item(access, access->other.item));
        json_object_set_new(object, "other", other);
    }
    return object;
}

static json_t *write_diagnostics(struct frame_table *table, const GArray *diagnostics)
{
    json_t *array = json_array();

    for (guint i = 0; i < diagnostics->len; i++) {
        const struct diagnostic *diagnostic = &g_array_index(diagnostics, struct diagnostic, i);
        json_t *item =
            json_pack("{sssosososisoso}", "diagnosis", diagnosis_row(diagnostic->diagnosis)->name,
                      "id", json_count(diagnostic->id), "api", json_text(diagnostic->api), "text",
                      json_text(diagnostic->text), "number", diagnostic->number, "count",
                      json_count(diagnostic->count), "amount", json_count(diagnostic->amount));
        json_object_set_new(item, "limit", json_count(diagnostic->limit));
        json_object_set_new(item, "stack", stack_to_json(table, diagnostic->stack));
        json_object_set_new(item, "created", stack_to_json(table, diagnostic->created));
        json_object_set_new(item, "first_use", stack_to_json(table, diagnostic->first_use));
        if (diagnostic->other_stack)
            write_pair(table, diagnostic, item);
        if (diagnostic->access.site)
            json_object_set_new(item, "access", write_kernel_access(&diagnostic->access));
        if (diagnostic->occurrence.first)
            json_object_set_new(item, "first", occurrence_to_json(diagnostic->occurrence));
        if (diagnostic->cause)
            json_object_set_new(item, "cause", json_count(diagnostic->cause));
        if (diagnostic->explanation)
            json_object_set_new(item, "explanation", json_text(diagnostic->explanation));
        if (diagnostic->buffer_size)
            json_object_set_new(item, "buffer_size", json_count(diagnostic->buffer_size));
        if (diagnostic->argument_name)
            json_object_set_new(item, "argument_name", json_text(diagnostic->argument_name));
        json_array_append_new(array, item);
    }
    return array;
}

static json_t *write_tracking(struct frame_table *table, const struct tracking *tracking)
{
    json_t *objects = json_array();
    json_t *open_calls = json_array();
    json_t *item = json_pack(
        "{sososososo}", "name", json_text(tracking->name), "pid", json_count(tracking->pid),
        "parent_pid", json_count(tracking->parent_pid), "started", json_count(tracking->started),
        "command", json_text(tracking->command));

    FOR_EACH(const struct object_record, record, tracking->objects)
        json_array_append_new(objects, write_objects(table, record));
    for (guint i = 0; i < tracking->open_calls->len; i++) {
        const struct open_call *call = &g_array_index(tracking->open_calls, struct open_call, i);
        json_array_append_new(open_calls, json_pack("{soso}", "api", json_text(call->api), "stack",
                                                    stack_to_json(table, call->stack)));
    }
    json_object_set_new(item, "under_valgrind", json_boolean(tracking->under_valgrind));
    if (tracking->sanitizer.accesses || tracking->sanitizer.leaks || tracking->run->sanitizer)
        json_object_set_new(item, "sanitizer",
                            json_pack("{sbsbsbsb}", "accesses", tracking->sanitizer.accesses,
                                      "leaks", tracking->sanitizer.leaks, "reached_exit",
                                      tracking->sanitizer.reached_exit, "died",
                                      tracking->sanitizer.died));
    json_object_set_new(item, "saw_calls", json_boolean(tracking->saw_calls));
    json_object_set_new(item, "exited", json_boolean(tracking->exited));
    json_object_set_new(item, "missed", coverage_to_json(&tracking->coverage));
    json_object_set_new(item, "drivers", drivers_to_json(tracking->drivers));
    json_object_set_new(item, "libraries", json_texts(tracking->libraries));
    json_object_set_new(item, "objects", objects);
    if (tracking->counts_memory)
        json_object_set_new(item, "pools", pools_to_json(table, tracking->pools));
    json_object_set_new(item, "open_calls", open_calls);
    json_object_set_new(item, "diagnostics", write_diagnostics(table, tracking->diagnostics));
    return item;
}

void trackings_to_json(const GPtrArray *trackings, json_t *root)
{
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    struct frame_table table = {positions, json_array()};
    json_t *tracked = json_array();

    FOR_EACH(const struct tracking, tracking, trackings)
        json_array_append_new(tracked, write_tracking(&table, tracking));
    json_object_set_new(root, "tracked", tracked);
    json_object_set_new(root, "frames", table.frames);
}

/* ---- Reading */

static void read_reference_counts(struct frame_list *table, const json_t *array, GArray *counts)
{
    const json_t *item;
    size_t i;

    json_array_foreach(array, i, item) {
        struct reference_count count = {
            stack_from_json(table, table ? json_object_get(item, "stack") : item),
            json_get_count(item, "calls")};
        g_array_append_val(counts, count);
    }
}

static bool read_objects(struct frame_list *table, const json_t *item, const char *state_name,
                         struct tracking *tracking)
{
    enum object_state state = OBJECT_ALIVE;

    while (state < OBJECT_STATE_COUNT && g_strcmp0(state_names[state], state_name) != 0)
        state++;
    if (state == OBJECT_STATE_COUNT || !json_get_text(item, "type") ||
        !json_get_text(item, "api") || (state != OBJECT_RELEASED && !json_get_count(item, "count")))
        return false;

    struct object_record *record = tracking_add_objects(tracking);
    record->state = state;
    record->type = intern(json_get_text(item, "type"));
    record->api = intern(json_get_text(item, "api"));
    record->count = json_get_count(item, "count");
    record->bytes = json_get_count(item, "bytes");
    record->uncertain = json_get_flag(item, "uncertain");
    record->kernel = intern(json_get_text(item, "kernel"));
    record->argument = (int)json_integer_value(json_object_get(item, "argument"));
    record->stack = stack_from_json(table, json_object_get(item, "stack"));
    if (state >= OBJECT_OVER_RELEASED) {
        record->created = stack_from_json(table, json_object_get(item, "created"));
        record->released = stack_from_json(table, json_object_get(item, "released"));
    }
    read_reference_counts(table, json_object_get(item, "retains"), record->retains);
    read_reference_counts(table, json_object_get(item, "releases"), record->releases);
    samples_from_json(json_object_get(item, "samples"), record->samples);
    record->occurrence = occurrence_from_json(json_object_get(item, "first"));
    record->most_bytes = json_get_count(item, "most_bytes");
    record->ended = json_get_count(item, "ended");
    const json_t *releases = json_object_get(item, "last_releases");
    for (size_t i = 0; i < json_array_size(releases); i++)
        g_ptr_array_add(record->last_releases,
                        (void *)stack_from_json(table, json_array_get(releases, i)));
    return true;
}

static struct participant read_participant(struct frame_list *table, const json_t *item)
{
    return (struct participant){
        .api = intern(json_get_text(item, "api")),
        .use = intern(json_get_text(item, "use")),
        .kernel = intern(json_get_text(item, "kernel")),
        .argument = (int)json_integer_value(json_object_get(item, "argument")),
        .argument_name = intern(json_get_text(item, "argument_name")),
        .queue = stack_from_json(table, json_object_get(item, "queue")),
        .queue_number = (unsigned)json_get_count(item, "queue_number"),
    };
}

static void read_pair(struct frame_list *table, const json_t *item, struct diagnostic *diagnostic)
{
    diagnostic->other_stack = stack_from_json(table, json_object_get(item, "other_stack"));
    diagnostic->own = read_participant(table, json_object_get(item, "own"));
    diagnostic->other = read_participant(table, json_object_get(item, "other"));
    diagnostic->offset = json_get_count(item, "offset");
    diagnostic->size = json_get_count(item, "size");
}

static const struct frame *read_kernel_site(const json_t *item)
{
    return kernel_site_intern(json_get_text(item, "file"), json_get_text(item, "function"),
                              (unsigned)json_get_count(item, "line") & G_MAXINT);
}

static struct kernel_access read_kernel_access(const json_t *item)
{
    const json_t *first_item = json_object_get(item, "first_item");
    const json_t *other = json_object_get(item, "other");
    const char *axis = json_get_text(item, "axis");
    struct kernel_access access = {
        .site = read_kernel_site(item),
        .verb = intern(json_get_text(item, "verb")),
        .other = {other ? read_kernel_site(other) : NULL,
                  intern(json_get_text(other, "quote")),
                  intern(json_get_text(other, "verb")),
                  {0}},
        .quote = intern(json_get_text(item, "quote")),
        .array = intern(json_get_text(item, "array")),
        .writes = json_get_flag(item, "writes"),
        .axis = (char)(axis && *axis >= 'x' && *axis <= 'z' ? *axis : 0),
        .element = json_get_count(item, "element"),
        .nearest = json_get_count(item, "nearest"),
        .farthest = json_get_count(item, "farthest"),
        .width = json_get_count(item, "width"),
        .items = json_get_count(item, "items"),
        .dimensions = (unsigned)MIN(json_array_size(first_item), 3),
    };

    for (unsigned i = 0; i < access.dimensions; i++) {
        access.first_item[i] = (uint64_t)json_integer_value(json_array_get(first_item, i));
        access.other.item[i] =
            (uint64_t)json_integer_value(json_array_get(json_object_get(other, "item"), i));
    }
    return access;
}

static bool read_diagnostic(struct frame_list *table, const json_t *item, struct tracking *tracking)
{
    struct diagnostic diagnostic = {
        .diagnosis = diagnosis_named(json_get_text(item, "diagnosis")),
        .id = json_get_count(item, "id"),
        .api = intern(json_get_text(item, "api")),
        .stack = stack_from_json(table, json_object_get(item, "stack")),
        .created = stack_from_json(table, json_object_get(item, "created")),
        .first_use = stack_from_json(table, json_object_get(item, "first_use")),
        .text = intern(json_get_text(item, "text")),
        .number = (int)json_integer_value(json_object_get(item, "number")),
        .count = json_get_count(item, "count"),
        .occurrence = occurrence_from_json(json_object_get(item, "first")),
        .amount = json_get_count(item, "amount"),
        .buffer_size = json_get_count(item, "buffer_size"),
        .argument_name = intern(json_get_text(item, "argument_name")),
        .cause = json_get_count(item, "cause"),
        .explanation = intern(json_get_text(item, "explanation")),
        /* Before version 4, every margin had the full size. */
        .limit =
            json_object_get(item, "limit") ? json_get_count(item, "limit") : TRACK_GUARD_MARGIN,
    };

    if (diagnostic.diagnosis == DIAGNOSIS_COUNT || !diagnostic.api)
        return false;
    if (diagnosis_row(diagnostic.diagnosis)->identity == IDENTITY_PAIR)
        read_pair(table, item, &diagnostic);
    if (diagnosis_row(diagnostic.diagnosis)->identity == IDENTITY_LINE)
        diagnostic.access = read_kernel_access(json_object_get(item, "access"));
    g_array_append_val(tracking->diagnostics, diagnostic);
    return true;
}

static bool read_tracking(struct frame_list *table, const json_t *object, struct tracking *tracking)
{
    const json_t *item;
    size_t i;

    tracking->name = intern(json_get_text(object, "name"));
    tracking->pid = json_get_count(object, "pid");
    tracking->parent_pid = json_get_count(object, "parent_pid");
    tracking->started = json_get_count(object, "started");
    tracking->command = intern(json_get_text(object, "command"));
    tracking->under_valgrind = json_get_flag(object, "under_valgrind");
    const json_t *sanitizer = json_object_get(object, "sanitizer");
    tracking->sanitizer = (struct sanitizing){
        json_get_flag(sanitizer, "accesses"), json_get_flag(sanitizer, "leaks"),
        json_get_flag(sanitizer, "reached_exit"), json_get_flag(sanitizer, "died")};
    tracking->saw_calls = json_get_flag(object, "saw_calls");
    tracking->exited = json_get_flag(object, "exited");
    tracking->counts_memory = json_is_array(json_object_get(object, "pools"));
    pools_from_json(table, json_object_get(object, "pools"), tracking->pools);
    tracking->coverage = coverage_from_json(json_object_get(object, "missed"));
    drivers_from_json(json_object_get(object, "drivers"), tracking->drivers);
    texts_from_json(json_object_get(object, "libraries"), tracking->libraries);
    json_array_foreach(json_object_get(object, "open_calls"), i, item) {
        struct open_call call = {intern(json_get_text(item, "api")),
                                 stack_from_json(table, json_object_get(item, "stack"))};
        if (call.api)
            g_array_append_val(tracking->open_calls, call);
    }
    json_array_foreach(json_object_get(object, "diagnostics"), i, item)
        if (!read_diagnostic(table, item, tracking))
            return false;
    json_array_foreach(json_object_get(object, "objects"), i, item)
        if (!read_objects(table, item, json_get_text(item, "state"), tracking))
            return false;
    return json_is_array(json_object_get(object, "objects"));
}

static GPtrArray *new_trackings(size_t count)
{
    GPtrArray *trackings = g_ptr_array_new_with_free_func((GDestroyNotify)tracking_free);

    while (count--)
        g_ptr_array_add(trackings, tracking_new());
    return trackings;
}

bool trackings_from_json(const json_t *root, const char *path, struct run *run, GError **error)
{
    const json_t *tracked = json_object_get(root, "tracked");
    g_autoptr(GPtrArray) trackings = new_trackings(json_array_size(tracked));
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    struct frame_list table = {frames, false};
    const json_t *item;
    size_t i;

    if (!json_is_array(tracked))
        return fail(error, "%s: the list \"tracked\" is missing", path);
    json_array_foreach(json_object_get(root, "frames"), i, item)
        g_ptr_array_add(frames, (void *)frame_from_json(item));
    json_array_foreach(tracked, i, item) {
        if (!read_tracking(&table, item, trackings->pdata[i]))
            return fail(error, "%s: entry %zu of \"tracked\" has no valid objects or diagnostics",
                        path, i + 1);
        if (table.lacks_frame)
            return fail(error, "%s: entry %zu of \"tracked\" names a frame that \"frames\" lacks",
                        path, i + 1);
    }
    run_add_trackings(run, g_steal_pointer(&trackings));
    return true;
}

/*
 * Version 1 keeps all objects in one list, and tells only whether each object's process exited. So
 * it yields one tracking for the processes that exited, and one for the rest.
 */
bool trackings_from_version_1(const json_t *root, const char *path, struct run *run, GError **error)
{
    g_autoptr(GPtrArray) trackings = new_trackings(2);
    struct tracking *exited = trackings->pdata[0];
    struct tracking *stopped = trackings->pdata[1];
    const json_t *item;
    size_t i;

    if (!json_is_array(json_object_get(root, "objects")))
        return fail(error, "%s: the list of objects is missing", path);
    json_array_foreach(json_object_get(root, "objects"), i, item) {
        const char *state = json_get_text(item, "state");
        bool live = g_strcmp0(state, "live") == 0;
        if (live || g_strcmp0(state, "unreleased") == 0)
            state = state_names[OBJECT_ALIVE];
        if (!read_objects(NULL, item, state, live ? stopped : exited))
            return fail(error, "%s: object %zu has no valid state, type, api or count", path,
                        i + 1);
    }
    exited->exited = true;
    exited->saw_calls = stopped->saw_calls = json_get_flag(root, "attached");
    drivers_from_json(json_object_get(root, "drivers"), exited->drivers);
    texts_from_json(json_object_get(root, "unwatched"), exited->libraries);
    if (!stopped->objects->len)
        g_ptr_array_remove(trackings, stopped);
    run->tracked_as_one = true;
    run_add_trackings(run, g_steal_pointer(&trackings));
    return true;
}
