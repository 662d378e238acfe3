/* SPDX-License-Identifier: MIT */
#include "launch/socket.h"

#include <errno.h>
#include <glib.h>
#include <stddef.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

int socket_open_unique(int type, char name[SOCKET_NAME_SIZE])
{
    g_autofree char *unique = g_uuid_string_random();
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = (size_t)g_snprintf(name, SOCKET_NAME_SIZE, "vgcl-%s", unique);
    int fd = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);

    memcpy(address.sun_path + 1, name, length);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address,
                       (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length)) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}
