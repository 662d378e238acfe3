/* SPDX-License-Identifier: MIT */
#include "model/source_line.h"

#include "util/hash.h"
#include "util/keyed.h"
#include "util/text.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_FILE (16 << 20)
#define LONGEST_LINE 400

/* A path -> an array of uint32_t: where each of its lines starts. */
static GHashTable *files;
/* A path -> the set of its lines' hashes. */
static GHashTable *contents;

static GArray *find_lines(const char *path)
{
    GArray *starts = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree char *content = NULL;
    struct stat status;

    /* Files under /proc claim to be regular, but have no size. */
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        status.st_size > LARGEST_FILE || !g_file_get_contents(path, &content, NULL, NULL))
        return starts;
    for (const char *line = content, *end; line; line = end ? end + 1 : NULL) {
        g_array_append_vals(starts, &(uint32_t){(uint32_t)(line - content)}, 1);
        end = strchr(line, '\n');
    }
    return starts;
}

static const GArray *lines_of(const char *path)
{
    if (!files)
        files =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    GArray *starts = g_hash_table_lookup(files, path);
    if (!starts)
        g_hash_table_insert(files, g_strdup(path), starts = find_lines(path));
    return starts;
}

char *source_line(const struct frame *frame)
{
    g_autofree char *path = frame && frame->line ? frame_path(frame) : NULL;
    const GArray *starts = path ? lines_of(path) : NULL;
    char line[LONGEST_LINE + 2] = "";

    if (!starts || frame->line > starts->len)
        return NULL;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    ssize_t got =
        pread(fd, line, LONGEST_LINE + 1, g_array_index(starts, uint32_t, frame->line - 1));
    close(fd);
    size_t length = got > 0 ? strcspn(line, "\r\n") : 0;
    if (!length || length > LONGEST_LINE)
        return NULL;
    GString *text = g_string_new(NULL);
    text_append_utf8(text, line, length);
    g_strdelimit(text->str, "\t", ' ');
    return g_string_free(text, FALSE);
}

uint64_t source_line_hash(const struct frame *frame)
{
    g_autofree char *line = source_line(frame);
    char *out = line;

    if (!line)
        return 0;
    for (const char *in = line; *in; in++)
        if (*in != ' ')
            *out++ = *in;
    *out = '\0';
    return hash_text(0, line);
}

bool source_file_has_line(const struct frame *frame, uint64_t hash)
{
    g_autofree char *path = frame_path(frame);

    if (!contents)
        contents = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                         (GDestroyNotify)g_hash_table_unref);
    GHashTable *hashes = g_hash_table_lookup(contents, path);
    if (!hashes) {
        struct frame each = *frame;
        g_hash_table_insert(contents, g_strdup(path), hashes = keyed_new(NULL));
        for (each.line = lines_of(path)->len; each.line; each.line--)
            keyed_put(hashes, source_line_hash(&each), hashes);
    }
    return keyed_get(hashes, hash) != NULL;
}

void source_line_forget(void)
{
    g_clear_pointer(&contents, g_hash_table_unref);
    g_clear_pointer(&files, g_hash_table_unref);
}
