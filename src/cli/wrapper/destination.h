/* SPDX-License-Identifier: MIT */
/* Where Valgrind was told to write a log: a descriptor, a file or a socket. */
#ifndef VGCL_CLI_WRAPPER_DESTINATION_H
#define VGCL_CLI_WRAPPER_DESTINATION_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum destination_type { DESTINATION_NONE, DESTINATION_FD, DESTINATION_FILE, DESTINATION_SOCKET };

struct destination {
    enum destination_type type;
    const char *name; /* as the option gives it; interned */

    /* Set by destination_open(). */
    int fd;
    bool is_open;
    bool is_own_file; /* a regular file opened by name, so each write replaces its content */
};

/* Opens the destination, with `pid` for %p in a file's name. The program does not inherit it. */
bool destination_open(struct destination *destination, uint64_t pid, GError **error);
bool destination_write(const struct destination *destination, const GString *content,
                       GError **error);
void destination_close(struct destination *destination);

/* Whether each process gets a file of its own. */
bool destination_is_per_process(const struct destination *destination);

#endif
