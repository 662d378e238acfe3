/* SPDX-License-Identifier: MIT */
/* Splits a string of options into words, with a shell's quoting but no expansion. */
#ifndef VGCL_UTIL_WORDS_H
#define VGCL_UTIL_WORDS_H

#include <glib.h>

/* Each returns a vector for g_strfreev(), which may be empty, or NULL with *error set. */
char **words_split(const char *text, const char *origin, GError **error);
char **words_of_variable(const char *name, GError **error);

#endif
