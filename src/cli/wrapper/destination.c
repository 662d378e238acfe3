/* SPDX-License-Identifier: MIT */
#include "cli/wrapper/destination.h"

#include "cli/options.h"
#include "util/diag.h"
#include "util/outfile.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define LISTENER_PORT "1500" /* valgrind-listener's */

/* Valgrind's %n numbers the files of a process. Here each process has one, so %n is 1. */
static const char *file_name(const struct destination *destination, uint64_t pid)
{
    g_autoptr(GString) name = g_string_new(NULL);

    for (const char *p = destination->name; *p; p++) {
        if (p[0] == '%' && p[1] == 'n') {
            g_string_append_c(name, '1');
            p++;
        } else if (p[0] == '%' && p[1]) {
            g_string_append_len(name, p++, 2);
        } else {
            g_string_append_c(name, *p);
        }
    }
    return options_expand_path(name->str, pid);
}

bool destination_is_per_process(const struct destination *destination)
{
    return destination->type == DESTINATION_FILE &&
           file_name(destination, 1) != file_name(destination, 2);
}

static bool adopt(struct destination *destination, int fd, const char *name, GError **error)
{
    destination->fd = fd;
    destination->is_open = fd >= 0;
    return destination->is_open || fail_errno(error, name);
}

static bool duplicate(struct destination *destination, int fd, GError **error)
{
    const char *name = intern_printf("descriptor %d", fd);

    return outfile_check_descriptor(fd, name, error) &&
           adopt(destination, fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), name, error);
}

static bool open_descriptor(struct destination *destination, GError **error)
{
    gint64 fd = 0;

    if (!g_ascii_string_to_signed(destination->name, 10, -1, G_MAXINT, &fd, NULL))
        return fail(error, "'%s' is no descriptor's number", destination->name);
    /* Valgrind takes -1 for no log. */
    return fd < 0 || duplicate(destination, (int)fd, error);
}

/* Writes the file in place, as Valgrind does, since the caller may have it open already. */
static bool open_file(struct destination *destination, uint64_t pid, GError **error)
{
    const char *path = file_name(destination, pid);
    struct stat status;

    if (!path)
        return fail(error, "%s: expected a path whose %%q{VARIABLE} is set", destination->name);
    if (outfile_descriptor(path) >= 0)
        return duplicate(destination, outfile_descriptor(path), error);
    if (!adopt(destination, open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), path,
               error))
        return false;
    destination->is_own_file = fstat(destination->fd, &status) == 0 && S_ISREG(status.st_mode);
    return true;
}

static bool open_socket(struct destination *destination, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(destination->name, ":", 2);
    struct sockaddr_in address = {.sin_family = AF_INET};
    guint64 port = 0;

    if (!parts[0] || inet_pton(AF_INET, parts[0], &address.sin_addr) != 1 ||
        !g_ascii_string_to_unsigned(parts[1] ? parts[1] : LISTENER_PORT, 10, 1, G_MAXUINT16, &port,
                                    NULL))
        return fail(error, "'%s' is no IPv4 address and port", destination->name);
    address.sin_port = htons((uint16_t)port);
    return adopt(destination, socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), destination->name,
                 error) &&
           (connect(destination->fd, (struct sockaddr *)&address, sizeof address) == 0 ||
            fail_errno(error, destination->name));
}

bool destination_open(struct destination *destination, uint64_t pid, GError **error)
{
    switch (destination->type) {
    case DESTINATION_FD:
        return open_descriptor(destination, error);
    case DESTINATION_FILE:
        return open_file(destination, pid, error);
    case DESTINATION_SOCKET:
        return open_socket(destination, error);
    default:
        return true;
    }
}

bool destination_write(const struct destination *destination, const GString *content,
                       GError **error)
{
    const char *name = destination->type == DESTINATION_FD
                           ? intern_printf("descriptor %s", destination->name)
                           : destination->name;

    if (!destination->is_open)
        return true;
    if (destination->is_own_file &&
        (ftruncate(destination->fd, 0) != 0 || lseek(destination->fd, 0, SEEK_SET) != 0))
        return fail_errno(error, name);
    return outfile_write_descriptor(destination->fd, name, content, error);
}

void destination_close(struct destination *destination)
{
    if (destination->is_open)
        close(destination->fd);
    destination->is_open = false;
}
