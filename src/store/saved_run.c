/* SPDX-License-Identifier: MIT */
#include "store/saved_run.h"

#include "model/log_json.h"
#include "store/manifest.h"
#include "store/tracking_json.h"
#include "util/array.h"
#include "util/diag.h"
#include "util/directory.h"
#include "util/hash.h"
#include "util/source.h"
#include "util/stored.h"
#include "util/text.h"

#include <string.h>

#define SAVED_RUN_VERSION 5

static const char *const settings_files[] = {SAVED_RULES, SAVED_SUPPRESSIONS, SAVED_REFERENCE};

char *saved_run_baseline_name(unsigned index)
{
    return index ? g_strdup_printf(SAVED_BASELINE_PREFIX "%u.json", index + 1)
                 : g_strdup(SAVED_BASELINE_PREFIX "json");
}

char *saved_run_find(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *packed = g_strconcat(path, ".gz", NULL);

    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&path);
    return g_file_test(packed, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&packed) : NULL;
}

GPtrArray *saved_run_logs(const char *directory)
{
    GPtrArray *paths = directory_list(directory, SAVED_LOG_PREFIX, "", NULL);

    g_ptr_array_extend_and_steal(paths,
                                 directory_list(directory, TRACK_SANITIZER_LOG ".", "", NULL));
    return paths;
}

static bool has(const char *directory, const char *name)
{
    g_autofree char *path = saved_run_find(directory, name);

    return path != NULL;
}

/*
 * Whether the first log seems to be vgcl's. Users may name their own logs alike, but they give
 * Valgrind other options.
 */
static bool may_have_own_log(const char *directory)
{
    g_autoptr(GPtrArray) paths = directory_list(directory, SAVED_LOG_PREFIX, "", NULL);

    return paths->len && !source_size_without(paths->pdata[0], "<arg>--command-line-only=yes<");
}

bool saved_run_is(const char *directory)
{
    g_autofree char *path = saved_run_find(directory, SAVED_RUN);

    return path && (saved_run_left_traces(directory) || !stored_is_foreign_json(path, "vgcl_run"));
}

bool saved_run_left_traces(const char *directory)
{
    return has(directory, SAVED_MANIFEST) || has(directory, SAVED_RUN ".xz") ||
           has(directory, SAVED_RUN ".zst") || has(directory, SAVED_RUN ".bz2") ||
           (has(directory, SAVED_MESSAGES) && may_have_own_log(directory));
}

/* ---- Writing */

static json_t *write_witnessed(const struct process *process)
{
    return json_pack("{sosososssisososo}", "pid", json_count(process->pid), "parent_pid",
                     json_count(process->parent_pid), "command", json_text(process->command),
                     "ending", ending_name(process->ending), "status", process->status, "signal",
                     json_text(process->signal), "host_memory",
                     coverage_to_json(&process->host_memory), "objects",
                     coverage_to_json(&process->objects));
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

static json_t *write_checks(unsigned checks)
{
    json_t *names = json_array();

    for (enum check check = 0; check < CHECK_COUNT; check++)
        if (checks & CHECK_BIT(check))
            json_array_append_new(names, json_string(check_words(check)->name));
    return names;
}

static bool is_still_written(const struct run *run, const char *log_index_entry)
{
    const char *digits = strchr(log_index_entry, '.') + 1;
    uint64_t pid = g_ascii_strtoull(digits, NULL, 10);

    FOR_EACH(const struct process, process, run->witnessed)
        if (process->ending == ENDING_RUNNING && process->pid == pid)
            return true;
    return false;
}

static bool write_manifest(const struct run *run, GError **error)
{
    g_autoptr(GPtrArray) logs = saved_run_logs(run->directory);
    g_autoptr(GPtrArray) baselines =
        directory_list(run->directory, SAVED_BASELINE_PREFIX, ".json", NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    g_ptr_array_add(names, SAVED_RUN);
    FOR_EACH(const char, path, logs)
        if (!is_still_written(run, text_base_name(path)))
            g_ptr_array_add(names, (void *)text_base_name(path));
    FOR_EACH(const char, path, baselines)
        g_ptr_array_add(names, (void *)text_base_name(path));
    for (size_t i = 0; i < G_N_ELEMENTS(settings_files); i++)
        if (has(run->directory, settings_files[i]))
            g_ptr_array_add(names, (void *)settings_files[i]);
    return manifest_write(run->directory, names, error);
}

bool saved_run_write(const struct run *run, GError **error)
{
    g_autofree char *path = g_build_filename(run->directory, SAVED_RUN, NULL);
    json_t *witnessed = json_array();
    g_autoptr(json_t) root = json_pack(
        "{sisbsososbsbsoso}", "vgcl_run", SAVED_RUN_VERSION, "finished", run->finished, "command",
        json_text(run->command), "pid", json_count(run->pid), "memcheck", run->memcheck, "tracker",
        run->tracker, "settings", json_texts(run->settings), "witnessed", witnessed);

    FOR_EACH(const struct process, process, run->witnessed)
        json_array_append_new(witnessed, write_witnessed(process));
    json_object_set_new(root, "sanitizer", json_boolean(run->sanitizer));
    json_object_set_new(root, "trace_children", json_boolean(run->trace_children));
    json_object_set_new(root, "checks_on", write_checks(run->checks.on));
    json_object_set_new(root, "checks_off", write_checks(run->checks.off));
    json_object_set_new(root, "checks_named", write_checks(run->named_checks));
    trackings_to_json(run->trackings, root);
    json_object_set_new(root, "resident", samples_to_json(run->resident));
    json_object_set_new(root, "last_build", json_real(run->last_build));
    if (!run->finished)
        json_object_set_new(root, "series", write_series(run->series));
    return json_save(path, root, error) && (!run->finished || write_manifest(run, error));
}

/* ---- Reading */

static bool read_witnessed(const json_t *item, struct run *run)
{
    struct process *process = process_new(run, json_get_count(item, "pid"));

    g_ptr_array_add(run->witnessed, process);
    process->parent_pid = json_get_count(item, "parent_pid");
    process->command = intern(json_get_text(item, "command"));
    process->ending = ending_parse(json_get_text(item, "ending"));
    process->status =
        (int)CLAMP(json_integer_value(json_object_get(item, "status")), STATUS_UNKNOWN, 255);
    process->signal = intern(json_get_text(item, "signal"));
    process->host_memory = coverage_from_json(json_object_get(item, "host_memory"));
    process->objects = coverage_from_json(json_object_get(item, "objects"));
    return process->ending != ENDING_COUNT;
}

static unsigned read_checks(const json_t *root, const char *key)
{
    unsigned checks = 0;
    const json_t *name;
    size_t i;

    json_array_foreach(json_object_get(root, key), i, name)
        checks |= CHECK_BIT(check_named(json_string_value(name)));
    return checks & (CHECK_BIT(CHECK_COUNT) - 1);
}

/*
 * Reads version 2 or later. Versions 2 and 3 lack some members, and have the flags "guard" and
 * "in_flight" instead of lists of checks.
 */
static bool read_current(const json_t *root, const char *path, struct run *run, GError **error)
{
    const json_t *item;
    size_t i;

    run->pid = json_get_count(root, "pid");
    run->trace_children = json_get_flag(root, "trace_children");
    run->checks =
        (struct check_choices){read_checks(root, "checks_on"), read_checks(root, "checks_off")};
    run->named_checks = read_checks(root, "checks_named");
    if (json_get_flag(root, "guard"))
        run->checks.on |= CHECK_BIT(CHECK_GUARD);
    if (json_is_false(json_object_get(root, "in_flight")))
        run->checks.off |= CHECK_BIT(CHECK_IN_FLIGHT);
    if (!json_object_get(root, "checks_on"))
        run->checks.off |= CHECK_BIT(CHECK_ORDER);
    texts_from_json(json_object_get(root, "settings"), run->settings);
    json_array_foreach(json_object_get(root, "witnessed"), i, item)
        if (!read_witnessed(item, run))
            return fail(error, "%s: entry %zu of \"witnessed\" has no valid ending", path, i + 1);
    if (!run->witnessed->len)
        return fail(error, "%s: the list \"witnessed\" is missing", path);
    return trackings_from_json(root, path, run, error);
}

/* Version 1 lists no processes, and its only settings are its rules and suppressions files. */
static bool read_version_1(const json_t *root, const char *path, struct run *run, GError **error)
{
    struct process *program = process_new(run, 0);

    run->checks.off |= CHECK_BIT(CHECK_ORDER);
    g_ptr_array_add(run->witnessed, program);
    program->command = run->command;
    program->ending = !run->finished                   ? ENDING_RUNNING
                      : json_get_flag(root, "stopped") ? ENDING_SIGNAL
                                                       : ENDING_EXIT;
    if (has(run->directory, SAVED_RULES))
        g_ptr_array_add(run->settings, (void *)intern("--rules=" SAVED_RULES));
    if (has(run->directory, SAVED_SUPPRESSIONS))
        g_ptr_array_add(run->settings, (void *)intern("--suppressions=" SAVED_SUPPRESSIONS));
    return trackings_from_version_1(root, path, run, error);
}

static void read_series(json_t *stored, GHashTable *series)
{
    for (void *at = json_object_iter(stored); at; at = json_object_iter_next(stored, at)) {
        GArray *samples = g_array_new(FALSE, FALSE, sizeof(struct sample));
        samples_from_json(json_object_iter_value(at), samples);
        g_hash_table_insert(series, g_strdup(json_object_iter_key(at)), samples);
    }
}

static uint64_t key_of_settings(const struct run *run)
{
    uint64_t key = 0;

    FOR_EACH(const char, setting, run->settings) {
        const char *value = strchr(setting, '=');
        g_autofree char *path =
            value ? saved_run_find(run->directory, text_base_name(value + 1)) : NULL;
        uint64_t checksum = 0;
        if (path)
            manifest_checksum(path, &checksum, NULL);
        key = hash_number(hash_text(key, setting), checksum);
    }
    return key;
}

struct run *saved_run_read(const char *directory, struct log *log, GError **error)
{
    g_autofree char *path = saved_run_find(directory, SAVED_RUN);
    g_autoptr(json_t) root =
        stored_load(path ? path : directory, "a saved run", "vgcl_run", SAVED_RUN_VERSION, error);
    struct run *run = run_new(directory);
    bool version_1 = json_get_count(root, "vgcl_run") == 1;

    run->command = intern(json_get_text(root, "command"));
    run->finished = json_get_flag(root, "finished");
    run->memcheck = json_get_flag(root, "memcheck");
    run->tracker = json_get_flag(root, "tracker");
    run->sanitizer = json_get_flag(root, "sanitizer");
    bool checked = run->memcheck || run->sanitizer || run->tracker;
    if (root && !checked)
        fail(error, "%s: it does not say which checks were made", path);
    if (!checked || !(version_1 ? read_version_1 : read_current)(root, path, run, error)) {
        run_free(run);
        return NULL;
    }
    run->settings_key = key_of_settings(run);
    samples_from_json(json_object_get(root, "resident"), run->resident);
    run->last_build = json_number_value(json_object_get(root, "last_build"));
    read_series(json_object_get(root, "series"), run->series);
    if (version_1)
        texts_from_json(json_object_get(root, "warnings"), log->damage);
    else if (run->finished)
        manifest_check(directory, log);
    return run;
}
