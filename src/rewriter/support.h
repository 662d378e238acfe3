/* SPDX-License-Identifier: MIT */
/*
 * Each rewriter process serves one request and then exits. So memory in this folder is generally
 * never freed, and any step may end the request with refuse().
 */
#ifndef VGCL_REWRITER_SUPPORT_H
#define VGCL_REWRITER_SUPPORT_H

#include "tracker/rewrite_format.h"
#include "util/array.h"

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* The connection to the tracker. A failure to open it or to receive ends the process. */
void connection_open(int socket, pid_t peer);
pid_t connection_peer(void);
GString *connection_receive(void);
void connection_send(const GString *message);

/* Replies with the reason why the program cannot be rewritten, and exits. */
G_GNUC_NORETURN void refuse(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Ends the process, after removing its scratch directory. */
G_GNUC_NORETURN void finish(void);

/* Returns this process's temporary directory, which is created on first use. */
const char *scratch_directory(void);

const char *format(const char *pattern, ...) G_GNUC_PRINTF(1, 2);

/* The file's content, or NULL unless it is a regular file that can be read. */
const char *read_text(const char *path);

/* Append a field. Its content is the structure, if there is one, followed by the text. */
void message_add(GString *message, enum rewrite_tag tag, const char *text);
void message_add_structure(GString *message, enum rewrite_tag tag, const void *structure,
                           size_t size, const char *text, size_t length);

/* The content of the first field with this tag, or NULL. */
const char *message_find(const GString *message, enum rewrite_tag tag);

#endif
