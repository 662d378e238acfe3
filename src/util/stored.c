/* SPDX-License-Identifier: MIT */
#include "util/stored.h"

#include "util/diag.h"
#include "util/source.h"

#include <string.h>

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

json_t *stored_load(const char *path, const char *what, const char *version_key, unsigned newest,
                    GError **error)
{
    struct source *source = source_open(path, error);
    g_autoptr(json_t) root = NULL;
    json_error_t problem;

    if (!source)
        return NULL;
    if (source_read_all(source) && !(root = json_loadb(source->data, source->length, 0, &problem)))
        fail(&source->error, "%s:%d: not %s: %s", path, problem.line, what, problem.text);

    uint64_t version = json_get_count(root, version_key);
    if (!version)
        fail(&source->error, "%s: not %s: it has no \"%s\"", path, what, version_key);
    else if (version > newest)
        fail(&source->error, "%s: %s of version %" G_GUINT64_FORMAT " needs a newer vgcl", path,
             what, version);
    return source_close(source, error) ? g_steal_pointer(&root) : NULL;
}
