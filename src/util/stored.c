/* SPDX-License-Identifier: MIT */
#include "util/stored.h"

#include "util/diag.h"
#include "util/limits.h"
#include "util/source.h"

#include <string.h>

/*
 * A file above this size is rejected unparsed if it lacks the version key, since searching is far
 * quicker than parsing. A smaller file is parsed anyway, to get the parser's error message.
 */
#define LARGEST_PARSED_IN_VAIN (4 * MEBIBYTE)

bool stored_is_json(const char *path)
{
    struct source *source =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? source_open(path, NULL) : NULL;

    if (!source)
        return false;
    const char *start = source->data + strspn(source->data, " \t\r\n");
    bool json = *start == '{' && start[1 + strspn(start + 1, " \t\r\n")] == '"';
    source_close(source, NULL);
    return json;
}

static struct source *open_stored(const char *path, const char *what, const char *version_key,
                                  GError **error)
{
    if (source_size_without(path, version_key) <= LARGEST_PARSED_IN_VAIN)
        return source_open(path, error);
    fail(error, "%s: not %s: it has no \"%s\"", path, what, version_key);
    return NULL;
}

/* Closes the source and takes ownership of `read`. Returns `read`, or NULL with *error set. */
static json_t *check_version(struct source *source, json_t *read,
                             const struct stored_format *format, GError **error)
{
    g_autoptr(json_t) root = read;
    uint64_t version = json_get_count(root, format->version_key);

    if (!version)
        fail(&source->error, "%s: not %s: it has no \"%s\"", source->name, format->what,
             format->version_key);
    else if (version > format->newest)
        fail(&source->error, "%s: %s of version %" G_GUINT64_FORMAT " needs a newer vgcl",
             source->name, format->what, version);
    return source_close(source, error) ? g_steal_pointer(&root) : NULL;
}

json_t *stored_stream(const char *path, const struct stored_format *format,
                      const struct json_stream *stream, GError **error)
{
    struct source *source = open_stored(path, format->what, format->version_key, error);

    return source ? check_version(source, json_stream_read(source, format->what, stream), format,
                                  error)
                  : NULL;
}

static size_t take_bytes(void *buffer, size_t size, void *data)
{
    struct source *source = data;
    size_t length = source_need(source, 1) ? MIN(size, source->length) : 0;

    memcpy(buffer, source->data, length);
    source_consume(source, length);
    return length;
}

bool stored_is_foreign_json(const char *path, const char *version_key)
{
    uint64_t size = source_size_without(path, version_key);
    struct source *source = size && size <= LARGEST_PARSED_IN_VAIN ? source_open(path, NULL) : NULL;

    if (!source)
        return false;
    g_autoptr(json_t) root = json_load_callback(take_bytes, source, 0, NULL);
    source_close(source, NULL);
    return root != NULL;
}

/* There is no limit on the size, as vgcl must read whatever it wrote. */
json_t *stored_load(const char *path, const char *what, const char *version_key, unsigned newest,
                    GError **error)
{
    struct source *source = open_stored(path, what, version_key, error);
    json_error_t problem;

    if (!source)
        return NULL;
    json_t *root = json_load_callback(take_bytes, source, 0, &problem);
    if (!root)
        fail(&source->error, "%s:%d: not %s: %s", path, problem.line, what, problem.text);
    return check_version(source, root, &(struct stored_format){what, version_key, newest}, error);
}
