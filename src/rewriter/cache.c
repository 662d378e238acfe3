/* SPDX-License-Identifier: MIT */
#include "rewriter/cache.h"

#include "util/directory.h"

#include <glib/gstdio.h>
#include <string.h>
#include <time.h>

#define DAY ((time_t)24 * 60 * 60)
#define KEPT_UNUSED (30 * DAY)
#define PRUNED "pruned"
#define CHECKSUM_LENGTH 32

GChecksum *cache_key_new(const char *sort)
{
    GChecksum *key = g_checksum_new(G_CHECKSUM_SHA256);
    GStatBuf self = {0};

    /* Another build of the rewriter may rewrite differently. */
    g_stat("/proc/self/exe", &self);
    cache_key_add(key, format("%s %jd %jd", sort, (intmax_t)self.st_size, (intmax_t)self.st_mtime));
    return key;
}

void cache_key_add(GChecksum *key, const char *text)
{
    g_checksum_update(key, (const guchar *)(text ? text : ""), text ? (gssize)strlen(text) + 1 : 1);
}

static const char *path_of(const char *name)
{
    return format("%s/vgcl/kernels/%s", g_get_user_cache_dir(), name);
}

/* Each file starts with this checksum of the rest, since damage could change a kernel unnoticed. */
static const char *checksum_of(const char *content, size_t size)
{
    g_autofree char *checksum =
        g_compute_checksum_for_string(G_CHECKSUM_MD5, content, (gssize)size);

    return format("%s", checksum);
}

GString *cache_get(const char *name)
{
    g_autofree char *content = NULL;
    gsize size = 0;

    if (!g_file_get_contents(path_of(name), &content, &size, NULL) || size < CHECKSUM_LENGTH ||
        !g_str_has_prefix(content, checksum_of(content + CHECKSUM_LENGTH, size - CHECKSUM_LENGTH)))
        return NULL;
    g_utime(path_of(name), NULL);
    return g_string_new_len(content + CHECKSUM_LENGTH, (gssize)(size - CHECKSUM_LENGTH));
}

static bool is_older(const char *path, time_t age)
{
    GStatBuf status;

    return g_stat(path, &status) != 0 || time(NULL) - status.st_mtime > age;
}

static void prune(void)
{
    if (!is_older(path_of(PRUNED), DAY))
        return;
    g_file_set_contents(path_of(PRUNED), "", 0, NULL);
    g_autoptr(GPtrArray) paths = directory_list(path_of(""), "", "", NULL);
    FOR_EACH(const char, path, paths)
        if (is_older(path, KEPT_UNUSED))
            g_unlink(path);
}

void cache_put(const char *name, const GString *content)
{
    g_autoptr(GString) file = g_string_new(checksum_of(content->str, content->len));

    g_string_append_len(file, content->str, (gssize)content->len);
    g_mkdir_with_parents(path_of(""), 0700);
    prune();
    g_file_set_contents(path_of(name), file->str, (gssize)file->len, NULL);
}
