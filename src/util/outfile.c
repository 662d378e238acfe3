/* SPDX-License-Identifier: MIT */
#include "util/outfile.h"

#include "util/diag.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_stdout(const char *path)
{
    return !path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

bool outfile_write_stream(FILE *stream, const char *name, const GString *content, GError **error)
{
    if (fwrite(content->str, 1, content->len, stream) != content->len || fflush(stream) != 0)
        return fail_errno(error, name);
    return true;
}

static bool write_and_close(FILE *stream, const char *name, const GString *content, GError **error)
{
    if (!stream)
        return fail_errno(error, name);
    bool written = outfile_write_stream(stream, name, content, error);
    return fclose(stream) == 0 ? written : fail_errno(error, name);
}

static bool replace(const char *path, const struct stat *old, const GString *content,
                    GError **error)
{
    g_autofree char *resolved = realpath(path, NULL);
    const char *target = resolved ? resolved : path;
    g_autofree char *temporary = g_strconcat(target, ".XXXXXX", NULL);

    int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0666);
    if (fd < 0)
        return fail_errno(error, path);
    if (old)
        fchmod(fd, old->st_mode & 0777);
    if (write_and_close(fdopen(fd, "w"), path, content, error) && rename(temporary, target) == 0)
        return true;
    fail_errno(error, path);
    unlink(temporary);
    return false;
}

bool outfile_write(const char *path, const GString *content, GError **error)
{
    struct stat old;

    if (is_stdout(path))
        return outfile_write_stream(stdout, "standard output", content, error);
    if (strcmp(path, "/dev/stderr") == 0)
        return outfile_write_stream(stderr, "standard error", content, error);
    if (stat(path, &old) != 0)
        return replace(path, NULL, content, error);
    if (S_ISREG(old.st_mode))
        return replace(path, &old, content, error);
    return write_and_close(fopen(path, "we"), path, content, error);
}

bool outfile_check(const char *path, GError **error)
{
    struct stat old;

    if (is_stdout(path) || strcmp(path, "/dev/stderr") == 0)
        return true;
    if (stat(path, &old) == 0 && !S_ISREG(old.st_mode))
        return !S_ISDIR(old.st_mode) || fail(error, "%s: %s", path, g_strerror(EISDIR));
    g_autofree char *directory = g_path_get_dirname(path);
    return access(directory, W_OK | X_OK) == 0 || fail_errno(error, path);
}
