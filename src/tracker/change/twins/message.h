/* SPDX-License-Identifier: MIT */
/* The lists of fields of tracker/rewrite_format.h, and their way to the rewriter and back. */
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

/* Adds a field of zeros, and returns its content, which moves with the next addition; or NULL. */
char *message_reserve(struct message *message, enum rewrite_tag tag, size_t size);

/* NULL stands for an empty text. */
void message_add(struct message *message, enum rewrite_tag tag, const char *text);
void message_append(struct message *message, const struct message *fields);
void message_clear(struct message *message);

/* The next field with this tag after `previous`, or the first for NULL; or NULL. */
const struct rewrite_field *message_next(const struct message *message, enum rewrite_tag tag,
                                         const struct rewrite_field *previous);

/* The content of the field with this tag that has `index` others before it, or NULL. */
const void *message_at(const struct message *message, enum rewrite_tag tag, uint32_t index);

/* Notes the name of the rewriter's socket, which may be NULL. */
void message_configure(const char *name);

/* Returns a socket for close(), or -1. */
int message_connect(void);

bool message_send(int socket, const struct message *message);

/* Replaces what the message had. */
bool message_receive(int socket, struct message *message);

#endif
