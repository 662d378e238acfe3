/* SPDX-License-Identifier: MIT */
/* Errors, which the core returns, and messages, which commands print. */
#ifndef VGCL_UTIL_DIAG_H
#define VGCL_UTIL_DIAG_H

#include <glib.h>
#include <stdbool.h>

/* Sets *error, unless it is set already. Always returns false. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Like fail(), for a failed system call. The message is "SUBJECT: cause", from errno. */
bool fail_errno(GError **error, const char *subject);

/* Prints "vgcl: MESSAGE" on stderr, with control characters made visible. */
void diag(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif
