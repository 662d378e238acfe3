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

static bool is_valid(const struct track_entry *entry)
{
    static const size_t least[TRACK_ENTRY_TYPES] = {
        [TRACK_MODULE] = sizeof(struct track_module),
        [TRACK_NATIVE_FRAME] = sizeof(struct track_native_frame),
        [TRACK_SCRIPT_FRAME] = sizeof(struct track_script_frame),
        [TRACK_STACK] = sizeof(struct track_stack),
        [TRACK_COUNTER] = sizeof(struct track_counter),
        [TRACK_THREAD] = sizeof(struct track_thread),
        [TRACK_DRIVER] = sizeof(struct track_driver),
        [TRACK_LOADER] = sizeof(struct track_loader),
        [TRACK_EXAMPLE] = sizeof(struct track_example),
        [TRACK_KERNEL_ACCESS] = sizeof(struct track_kernel_access),
        [TRACK_POOL] = sizeof(struct track_pool),
        [TRACK_HOLDING] = sizeof(struct track_holding),
    };
    size_t size = entry->size - sizeof *entry;
    const void *content = entry + 1;
    const struct track_module *module = content;
    const struct track_stack *stack = content;
    const struct track_counter *counter = content;

    if (size < least[entry->type])
        return false;
    switch (entry->type) {
    case TRACK_TEXT:
        return memchr(content, '\0', size) != NULL;
    case TRACK_MODULE:
        return module->build_id_size <= sizeof module->build_id;
    case TRACK_STACK:
        return stack->depth <= MIN(TRACK_MAX_DEPTH, (size - sizeof *stack) / sizeof(log_id));
    case TRACK_COUNTER:
        return counter->subject.measure < TRACK_MEASURES &&
               counter->subject.object_type < TYPE_COUNT;
    default:
        return true;
    }
}

const void *track_file_entry(const struct track_file *file, uint64_t offset,
                             enum track_entry_type type)
{
    const struct track_entry *entry = any_entry(file, offset);
    return entry && entry->type == type && is_valid(entry) ? entry + 1 : NULL;
}

const char *track_file_text(const struct track_file *file, log_id id)
{
    return track_file_entry(file, id, TRACK_TEXT);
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
        const void *content = track_file_entry(file, *offset, type);
        if (content)
            return content;
    }
}

char *track_file_counter_name(const char *path, uint64_t offset)
{
    return g_strdup_printf("%s@%" G_GUINT64_FORMAT, text_base_name(path), offset);
}
