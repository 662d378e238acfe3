/* SPDX-License-Identifier: MIT */
#include "input/tracker/track_file.h"

#include "util/diag.h"
#include "util/source.h"
#include "util/text.h"

#include <string.h>

struct track_file *track_file_load(const char *path, GError **error)
{
    struct source *source = source_open(path, error);
    struct track_file *file = g_new0(struct track_file, 1);

    if (source && source_read_all(source)) {
        file->bytes = g_memdup2(source->data, source->length + 1);
        file->size = source->length;
        memcpy(&file->header, file->bytes, MIN(file->size, sizeof file->header));
        if (file->size < sizeof file->header ||
            memcmp(file->header.magic, TRACK_MAGIC, sizeof file->header.magic) != 0)
            fail(&source->error, "%s: not a tracker log, or its process could not write it", path);
        else if (file->header.version != TRACK_VERSION)
            fail(&source->error, "%s: tracker log version %u is not known to this vgcl", path,
                 file->header.version);
    }
    if (source && source_close(source, error))
        return file;
    track_file_free(file);
    return NULL;
}

void track_file_free(struct track_file *file)
{
    if (file)
        g_free(file->bytes);
    g_free(file);
}

static const struct track_entry *any_entry(const struct track_file *file, uint64_t offset)
{
    if (!offset || offset % 8 || offset > file->size - sizeof(struct track_entry))
        return NULL;
    const struct track_entry *entry = (const void *)(file->bytes + offset);
    bool fits = entry->size >= sizeof *entry && entry->size <= file->size - offset;
    return fits && entry->size % 8 == 0 ? entry : NULL;
}

static bool is_terminated(const char *text, size_t room)
{
    return memchr(text, '\0', room) != NULL;
}

static bool is_valid(const struct track_entry *entry)
{
    const struct track_module *module = (const void *)entry;
    const struct track_site *site = (const void *)entry;
    const struct track_counter *counter = (const void *)entry;
    const struct track_driver *driver = (const void *)entry;

    switch (entry->type) {
    case TRACK_MODULE:
        return entry->size > sizeof *module &&
               is_terminated(module->path, entry->size - sizeof *module);
    case TRACK_SITE:
        return entry->size >= sizeof *site && is_terminated(site->api, sizeof site->api) &&
               entry->size <= sizeof *site + TRACK_MAX_DEPTH * sizeof *site->frames;
    case TRACK_COUNTER:
        return entry->size >= sizeof *counter && counter->subject.measure < TRACK_MEASURES &&
               counter->subject.object_type > 0 &&
               counter->subject.object_type < TRACK_OBJECT_TYPES;
    case TRACK_DRIVER:
        return entry->size >= sizeof *driver &&
               is_terminated(driver->platform, sizeof driver->platform) &&
               is_terminated(driver->version, sizeof driver->version);
    default:
        return false;
    }
}

const void *track_file_entry(const struct track_file *file, uint64_t offset,
                             enum track_entry_type type)
{
    const struct track_entry *entry = any_entry(file, offset);
    return entry && entry->type == type && is_valid(entry) ? entry : NULL;
}

const void *track_file_next(const struct track_file *file, uint64_t *offset,
                            enum track_entry_type type)
{
    for (;;) {
        const struct track_entry *entry = any_entry(file, *offset);
        if (!*offset)
            *offset = sizeof file->header;
        else if (entry)
            *offset += entry->size;
        else
            *offset += TRACK_CHUNK_SIZE - *offset % TRACK_CHUNK_SIZE;
        if (*offset >= file->size)
            return NULL;
        if ((entry = track_file_entry(file, *offset, type)))
            return entry;
    }
}

char *track_file_counter_name(const char *path, uint64_t offset)
{
    return g_strdup_printf("%s@%" G_GUINT64_FORMAT, text_base_name(path), offset);
}
