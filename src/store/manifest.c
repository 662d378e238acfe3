/* SPDX-License-Identifier: MIT */
#include "store/manifest.h"

#include "store/saved_run.h"
#include "util/array.h"
#include "util/source.h"
#include "util/stored.h"

#include <string.h>
#include <xxhash.h>

#define MANIFEST_VERSION 1

bool manifest_checksum(const char *path, uint64_t *checksum, GError **error)
{
    struct source *source = source_open(path, error);
    XXH3_state_t state;

    if (!source)
        return false;
    XXH3_INITSTATE(&state);
    XXH3_64bits_reset(&state);
    while (source_need(source, 1)) {
        const char *carriage_return = memchr(source->data, '\r', source->length);
        size_t length = carriage_return ? (size_t)(carriage_return - source->data) : source->length;
        XXH3_64bits_update(&state, source->data, length);
        source_consume(source, length + (carriage_return != NULL));
    }
    *checksum = XXH3_64bits_digest(&state);
    return source_close(source, error);
}

static char *checksum_text(const char *path, GError **error)
{
    uint64_t checksum = 0;

    if (!manifest_checksum(path, &checksum, error))
        return NULL;
    return g_strdup_printf("%016" G_GINT64_MODIFIER "x", checksum);
}

bool manifest_write(const char *directory, const GPtrArray *names, GError **error)
{
    json_t *files = json_object();
    g_autoptr(json_t) root = json_pack("{siso}", "vgcl_manifest", MANIFEST_VERSION, "files", files);
    g_autofree char *path = g_build_filename(directory, SAVED_MANIFEST, NULL);

    FOR_EACH(const char, name, names) {
        g_autofree char *file = g_build_filename(directory, name, NULL);
        g_autofree char *checksum = checksum_text(file, error);
        if (!checksum)
            return false;
        json_object_set_new(files, name, json_string(checksum));
    }
    return json_save(path, root, error);
}

static void check_file(const char *directory, const char *name, const char *expected,
                       struct log *log)
{
    g_autofree char *path = strchr(name, '/') ? NULL : saved_run_find(directory, name);
    g_autofree char *found = path ? checksum_text(path, NULL) : NULL;

    if (!path)
        log_note_damage(log, "%s/%s: missing from the saved run; restore it, or make the run again",
                        directory, name);
    else if (!found || g_strcmp0(found, expected) != 0)
        log_note_damage(log, "%s: cut or changed since the run; restore it, or make the run again",
                        path);
}

void manifest_check(const char *directory, struct log *log)
{
    g_autofree char *path = saved_run_find(directory, SAVED_MANIFEST);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) root =
        path ? stored_load(path, "a manifest", "vgcl_manifest", MANIFEST_VERSION, &error) : NULL;
    json_t *files = json_object_get(root, "files");

    if (error)
        log_note_damage(log, "%s", error->message);
    else if (!json_object_get(files, SAVED_RUN))
        log_note_damage(log, "%s/" SAVED_MANIFEST ": %s, so nothing shows that the run is whole",
                        directory, path ? "damaged" : "missing");
    for (void *at = json_object_iter(files); at; at = json_object_iter_next(files, at))
        check_file(directory, json_object_iter_key(at),
                   json_string_value(json_object_iter_value(at)), log);
}
