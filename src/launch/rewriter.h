/* SPDX-License-Identifier: MIT */
/* Starts and stops vgcl-rewrite, which serves all the processes of one run. */
#ifndef VGCL_LAUNCH_REWRITER_H
#define VGCL_LAUNCH_REWRITER_H

#include "launch/socket.h"

#include <glib.h>
#include <stdbool.h>

/* Zero it to initialise. */
struct rewriter {
    GPid pid;
    char name[SOCKET_NAME_SIZE];
};

/* If vgcl-rewrite is missing, *error says what to install. */
bool rewriter_is_installed(GError **error);

bool rewriter_start(struct rewriter *rewriter, GError **error);

/* Does nothing if the rewriter was never started. */
void rewriter_stop(struct rewriter *rewriter);

#endif
