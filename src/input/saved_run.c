/* SPDX-License-Identifier: MIT */
#include "input/saved_run.h"

#include "input/tracker/track_log.h"
#include "model/log_json.h"
#include "util/array.h"
#include "util/diag.h"
#include "util/directory.h"
#include "util/stored.h"

#define SAVED_RUN_VERSION 1

static const char *const state_names[OBJECT_STATE_COUNT] = {
    [OBJECT_ALIVE] = "unreleased",
    [OBJECT_RELEASED] = "released",
    [OBJECT_OVER_RELEASED] = "over-released",
    [OBJECT_USED_AFTER_RELEASE] = "used-after-release",
};

static json_t *write_stack(const struct stack *stack)
{
    json_t *frames = stack ? json_array() : json_null();

    for (unsigned i = 0; stack && i < stack->depth; i++) {
        const struct frame *frame = stack->frames[i];
        json_array_append_new(frames,
                              json_pack("{sosososososi}", "ip", json_count(frame->ip), "object",
                                        json_text(frame->object), "name", json_text(frame->name),
                                        "dir", json_text(frame->dir), "file",
                                        json_text(frame->file), "line", (int)frame->line));
    }
    return frames;
}

static const struct stack *read_stack(const json_t *array)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    const json_t *item;
    size_t i;

    json_array_foreach(array, i, item) {
        struct frame frame = {
            .ip = json_get_count(item, "ip"),
            .object = json_get_text(item, "object"),
            .name = json_get_text(item, "name"),
            .dir = json_get_text(item, "dir"),
            .file = json_get_text(item, "file"),
            .line = (unsigned)json_get_count(item, "line") & G_MAXINT,
        };
        g_ptr_array_add(frames, (void *)frame_intern(&frame));
    }
    return stack_intern((void *)frames->pdata, frames->len);
}

static void read_texts(const json_t *array, GPtrArray *texts)
{
    const json_t *item;
    size_t i;

    json_array_foreach(array, i, item)
        if (json_is_string(item))
            g_ptr_array_add(texts, (void *)intern(json_string_value(item)));
}

static json_t *write_site(const struct object_record *site)
{
    json_t *item = json_object();
    json_t *retains = json_array();

    for (guint i = 0; i < site->retains->len; i++)
        json_array_append_new(
            retains, write_stack(g_array_index(site->retains, struct reference_count, i).stack));
    json_object_set_new(item, "state",
                        json_string(site->state == OBJECT_ALIVE && !site->tracking->exited
                                        ? "live"
                                        : state_names[site->state]));
    json_object_set_new(item, "type", json_text(site->type));
    json_object_set_new(item, "api", json_text(site->api));
    json_object_set_new(item, "count", json_count(site->count));
    json_object_set_new(item, "bytes", json_count(site->bytes));
    json_object_set_new(item, "uncertain", json_boolean(site->uncertain));
    json_object_set_new(item, "stack", write_stack(site->stack));
    json_object_set_new(item, "created", write_stack(site->created));
    json_object_set_new(item, "released", write_stack(site->released));
    json_object_set_new(item, "retains", retains);
    json_object_set_new(item, "samples", samples_to_json(site->samples));
    return item;
}

static bool read_site(const json_t *item, const GPtrArray *trackings)
{
    bool live = g_strcmp0(json_get_text(item, "state"), "live") == 0;
    unsigned state = 0;
    const json_t *retain;
    size_t i;

    while (!live && state < OBJECT_STATE_COUNT &&
           g_strcmp0(state_names[state], json_get_text(item, "state")) != 0)
        state++;
    if (state == OBJECT_STATE_COUNT || !json_get_text(item, "type") || !json_get_text(item, "api"))
        return false;

    struct object_record *site = tracking_add_objects(trackings->pdata[live]);
    site->state = (enum object_state)state;
    site->type = intern(json_get_text(item, "type"));
    site->api = intern(json_get_text(item, "api"));
    site->count = json_get_count(item, "count");
    site->bytes = json_get_count(item, "bytes");
    site->uncertain = json_get_flag(item, "uncertain");
    site->stack = read_stack(json_object_get(item, "stack"));
    if (state >= OBJECT_OVER_RELEASED) {
        site->created = read_stack(json_object_get(item, "created"));
        site->released = read_stack(json_object_get(item, "released"));
    }
    json_array_foreach(json_object_get(item, "retains"), i, retain)
        g_array_append_vals(site->retains, &(struct reference_count){read_stack(retain), 0}, 1);
    samples_from_json(json_object_get(item, "samples"), site->samples);
    return true;
}

static json_t *write_series(GHashTable *series)
{
    json_t *object = json_object();
    GHashTableIter iterator;
    void *name;
    void *samples;

    g_hash_table_iter_init(&iterator, series);
    while (g_hash_table_iter_next(&iterator, &name, &samples))
        json_object_set_new(object, name, samples_to_json(samples));
    return object;
}

bool saved_run_write(const char *directory, const struct log *log, GHashTable *series,
                     GError **error)
{
    g_autofree char *path = g_build_filename(directory, SAVED_MANIFEST, NULL);
    json_t *objects = json_array();

    FOR_EACH(const struct object_record, site, log->objects)
        json_array_append_new(objects, write_site(site));

    g_autoptr(json_t) root = json_object();
    json_object_set_new(root, "vgcl_run", json_integer(SAVED_RUN_VERSION));
    json_object_set_new(root, "finished", json_boolean(!series));
    json_object_set_new(root, "command", json_text(log->command));
    json_object_set_new(root, "memcheck", json_boolean(log->memcheck));
    json_object_set_new(root, "tracker", json_boolean(log->tracker));
    json_object_set_new(root, "attached", json_boolean(log->attached));
    json_object_set_new(root, "stopped", json_boolean(log->stopped));
    json_object_set_new(root, "warnings", json_texts(log->warnings));
    json_object_set_new(root, "unwatched", json_texts(log->unwatched));
    json_object_set_new(root, "drivers", drivers_to_json(log->drivers));
    json_object_set_new(root, "objects", objects);
    json_object_set_new(root, "resident", samples_to_json(log->samples));
    if (series)
        json_object_set_new(root, "series", write_series(series));
    return json_save(path, root, error);
}

static void read_so_far(const char *directory, json_t *root, struct log *log)
{
    g_autoptr(GHashTable) series =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    json_t *stored = json_object_get(root, "series");

    for (void *at = json_object_iter(stored); at; at = json_object_iter_next(stored, at)) {
        GArray *samples = g_array_new(FALSE, FALSE, sizeof(struct sample));
        samples_from_json(json_object_iter_value(at), samples);
        g_hash_table_insert(series, (void *)json_object_iter_key(at), samples);
    }
    log_add_trackings(log, track_log_read(directory, series));
    log->stopped = true;
    log_incomplete(log, "%s: the run has not finished; this is its state so far", directory);
}

static void note_file(const char *directory, const char *name, GPtrArray *paths)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_ptr_array_add(paths, (void *)intern(path));
}

bool saved_run_is(const char *directory)
{
    g_autofree char *path = g_build_filename(directory, SAVED_MANIFEST, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

bool saved_run_read(const char *directory, struct log *log, GError **error)
{
    g_autofree char *path = g_build_filename(directory, SAVED_MANIFEST, NULL);
    g_autoptr(json_t) root = stored_load(path, "a saved run", "vgcl_run", SAVED_RUN_VERSION, error);
    const json_t *item;
    size_t i;

    if (!root)
        return false;
    if (!json_is_array(json_object_get(root, "objects")))
        return fail(error, "%s: the list of objects is missing", path);
    g_autoptr(GPtrArray) trackings = g_ptr_array_new_with_free_func((GDestroyNotify)tracking_free);
    g_ptr_array_add(trackings, tracking_new());
    g_ptr_array_add(trackings, tracking_new());
    ((struct tracking *)trackings->pdata[0])->exited = true;
    json_array_foreach(json_object_get(root, "objects"), i, item)
        if (!read_site(item, trackings))
            return fail(error, "%s: object %zu has no valid state, type or api", path, i + 1);
    log_add_trackings(log, g_steal_pointer(&trackings));
    drivers_from_json(json_object_get(root, "drivers"), log->drivers);

    if (!log->command)
        log->command = intern(json_get_text(root, "command"));
    log->tracker |= json_get_flag(root, "tracker");
    log->attached |= json_get_flag(root, "attached");
    log->stopped |= json_get_flag(root, "stopped");
    read_texts(json_object_get(root, "warnings"), log->warnings);
    log->complete &= log->warnings->len == 0;
    read_texts(json_object_get(root, "unwatched"), log->unwatched);
    if (!log->samples->len)
        samples_from_json(json_object_get(root, "resident"), log->samples);
    note_file(directory, SAVED_RULES, log->saved_rules);
    note_file(directory, SAVED_SUPPRESSIONS, log->saved_suppressions);
    g_autoptr(GPtrArray) logs = directory_list(directory, SAVED_LOG_PREFIX, "", NULL);
    if (json_get_flag(root, "memcheck") && !logs->len)
        log_incomplete(log, "%s: Memcheck's logs are missing", directory);
    if (!json_get_flag(root, "finished"))
        read_so_far(directory, root, log);
    return true;
}
