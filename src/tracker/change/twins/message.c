/* SPDX-License-Identifier: MIT */
#include "tracker/change/twins/message.h"

#include "tracker/base/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define LEAST_ROOM 4096

static struct sockaddr_un address = {.sun_family = AF_UNIX};

static char *extend(struct message *message, size_t size)
{
    message->is_spoilt |= size > REWRITE_LONGEST_MESSAGE - message->size;
    if (message->is_spoilt)
        return NULL;
    if (message->size + size > message->room || !message->bytes) {
        size_t room = 2 * message->size + size + LEAST_ROOM;
        char *bytes = memory_map(room);
        message->is_spoilt = !bytes;
        if (!bytes)
            return NULL;
        if (message->bytes) {
            memcpy(bytes, message->bytes, message->size);
            munmap(message->bytes, message->room);
        }
        message->bytes = bytes;
        message->room = room;
    }
    message->size += size;
    return message->bytes + message->size - size;
}

char *message_reserve(struct message *message, enum rewrite_tag tag, size_t size)
{
    struct rewrite_field *field = (void *)extend(message, rewrite_field_span(size));

    if (!field)
        return NULL;
    *field = (struct rewrite_field){tag, (uint32_t)size};
    return (char *)(field + 1);
}

void message_add(struct message *message, enum rewrite_tag tag, const char *text)
{
    char *content = message_reserve(message, tag, text ? strlen(text) : 0);

    if (content && text)
        memcpy(content, text, strlen(text) + 1);
}

void message_append(struct message *message, const struct message *fields)
{
    char *end = extend(message, fields->size);

    message->is_spoilt |= fields->is_spoilt;
    if (end && fields->size)
        memcpy(end, fields->bytes, fields->size);
}

void message_clear(struct message *message)
{
    if (message->bytes)
        munmap(message->bytes, message->room);
    *message = (struct message){0};
}

const struct rewrite_field *message_next(const struct message *message, enum rewrite_tag tag,
                                         const struct rewrite_field *previous)
{
    while ((previous = rewrite_next(message->bytes, message->size, previous)) &&
           previous->tag != tag)
        continue;
    return previous;
}

const void *message_at(const struct message *message, enum rewrite_tag tag, uint32_t index)
{
    const struct rewrite_field *field = message_next(message, tag, NULL);

    for (; field && index; index--)
        field = message_next(message, tag, field);
    return field ? rewrite_content(field) : NULL;
}

void message_configure(const char *name)
{
    if (name && strlen(name) + 1 < sizeof address.sun_path)
        memcpy(address.sun_path + 1, name, strlen(name) + 1);
}

int message_connect(void)
{
    size_t length = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address.sun_path + 1);
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    while (connection >= 0 &&
           connect(connection, (struct sockaddr *)&address, (socklen_t)length) != 0)
        if (errno != EINTR) {
            close(connection);
            return -1;
        }
    return connection;
}

static bool transfer(int socket, char *bytes, size_t size, bool sends)
{
    while (size) {
        ssize_t done =
            sends ? send(socket, bytes, size, MSG_NOSIGNAL) : recv(socket, bytes, size, 0);
        if (done < 0 && errno == EINTR)
            continue;
        if (done <= 0)
            return false;
        bytes += done;
        size -= (size_t)done;
    }
    return true;
}

bool message_send(int socket, const struct message *message)
{
    uint64_t size = message->size;

    return !message->is_spoilt && transfer(socket, (char *)&size, sizeof size, true) &&
           transfer(socket, message->bytes, message->size, true);
}

bool message_receive(int socket, struct message *message)
{
    uint64_t size = 0;

    message_clear(message);
    if (transfer(socket, (char *)&size, sizeof size, false) && extend(message, (size_t)size) &&
        transfer(socket, message->bytes, message->size, false))
        return true;
    message_clear(message);
    return false;
}
