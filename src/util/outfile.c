/* SPDX-License-Identifier: MIT */
#include "util/outfile.h"

#include "util/diag.h"
#include "util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_LINKS 40

/* Whether the directory is /proc/self/fd, under any of its names. */
static bool lists_descriptors(const char *directory)
{
    g_autofree char *real = realpath(directory, NULL);
    g_autofree char *own = realpath("/proc/self/fd", NULL);

    return real && g_strcmp0(real, own) == 0;
}

int outfile_descriptor(const char *path)
{
    g_autofree char *current = g_strdup(path);
    guint64 number = 0;

    for (unsigned links = 0; links < MOST_LINKS; links++) {
        g_autofree char *directory = g_path_get_dirname(current);
        if (g_ascii_string_to_unsigned(text_base_name(current), 10, 0, G_MAXINT, &number, NULL) &&
            lists_descriptors(directory))
            return (int)number;
        g_autofree char *target = g_file_read_link(current, NULL);
        if (!target)
            break;
        g_free(current);
        current = g_build_filename(g_path_is_absolute(target) ? "/" : directory, target, NULL);
    }
    return -1;
}

static int descriptor_of(const char *path)
{
    return !path || strcmp(path, "-") == 0 ? STDOUT_FILENO : outfile_descriptor(path);
}

bool outfile_check_descriptor(int fd, const char *name, GError **error)
{
    int flags = fcntl(fd, F_GETFL);

    return (flags >= 0 && (flags & O_ACCMODE) != O_RDONLY) ||
           fail(error, "%s: not open for writing", name);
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

bool outfile_write_descriptor(int fd, const char *name, const GString *content, GError **error)
{
    return outfile_check_descriptor(fd, name, error) &&
           write_and_close(fdopen(dup(fd), "w"), name, content, error);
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
    int fd = descriptor_of(path);

    if (fd == STDOUT_FILENO)
        return outfile_write_stream(stdout, "standard output", content, error);
    if (fd == STDERR_FILENO)
        return outfile_write_stream(stderr, "standard error", content, error);
    if (fd >= 0)
        return outfile_write_descriptor(fd, path, content, error);
    if (stat(path, &old) != 0)
        return replace(path, NULL, content, error);
    if (S_ISREG(old.st_mode))
        return replace(path, &old, content, error);
    return write_and_close(fopen(path, "we"), path, content, error);
}

bool outfile_check(const char *path, GError **error)
{
    struct stat old;
    int fd = descriptor_of(path);

    if (fd >= 0)
        return fd == STDOUT_FILENO || fd == STDERR_FILENO ||
               outfile_check_descriptor(fd, path, error);
    if (stat(path, &old) == 0 && !S_ISREG(old.st_mode))
        return !S_ISDIR(old.st_mode) || fail(error, "%s: %s", path, g_strerror(EISDIR));
    g_autofree char *directory = g_path_get_dirname(path);
    return access(directory, W_OK | X_OK) == 0 || fail_errno(error, path);
}
