/* SPDX-License-Identifier: MIT */
#include "util/diag.h"

#include "util/text.h"

#include <errno.h>
#include <stdio.h>

bool fail(GError **error, const char *format, ...)
{
    if (!error || *error)
        return false;
    va_list args;
    va_start(args, format);
    *error = g_error_new_valist(g_quark_from_static_string("vgcl"), 0, format, args);
    va_end(args);
    return false;
}

bool fail_errno(GError **error, const char *subject)
{
    return fail(error, "%s: %s", subject, g_strerror(errno));
}

void diag(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);

    g_autoptr(GString) line = g_string_new("vgcl: ");
    text_append_visible(line, message);
    fprintf(stderr, "%s\n", line->str);
}
