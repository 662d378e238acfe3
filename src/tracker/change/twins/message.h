/* SPDX-License-Identifier: MIT */
/* Builds, reads, sends and receives the rewriter's messages (see tracker/rewrite_format.h). */
#ifndef VGCL_TRACKER_CHANGE_TWINS_MESSAGE_H
#define VGCL_TRACKER_CHANGE_TWINS_MESSAGE_H

#include "tracker/base/base.h"
#include "tracker/rewrite_format.h"

/* Zero it to initialise. */
struct message {
    char *bytes;
    size_t size;
    size_t room;
    bool is_spoilt; /* memory ran out */
};

/* Adds a zeroed field. Returns its content, valid until the next addition, or NULL on failure. */
char *message_reserve(struct message *message, enum rewrite_tag tag, size_t size);

/* NULL stands for an empty text. */
void message_add(struct message *message, enum rewrite_tag tag, const char *text);
void message_append(struct message *message, const struct message *fields);
void message_clear(struct message *message);

/* The next field with this tag, or the first if `previous` is NULL. NULL at the end. */
const struct rewrite_field *message_next(const struct message *message, enum rewrite_tag tag,
                                         const struct rewrite_field *previous);

/* The content of field number `index`, from 0, among those with this tag; or NULL. */
const void *message_at(const struct message *message, enum rewrite_tag tag, uint32_t index);

/* Notes the name of the rewriter's socket, which may be NULL. */
void message_configure(const char *name);

/* Connects to the rewriter. Returns a socket, which the caller closes, or -1. */
int message_connect(void);

bool message_send(int socket, const struct message *message);

/* Replaces the message's content. On failure, returns false and leaves the message empty. */
bool message_receive(int socket, struct message *message);

#endif
