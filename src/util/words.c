/* SPDX-License-Identifier: MIT */
#include "util/words.h"

#include "util/diag.h"

char **words_split(const char *text, const char *origin, GError **error)
{
    g_autofree char *blanked = g_strdelimit(g_strdup(text), "\r\f\v", ' ');
    g_autoptr(GError) cause = NULL;
    char **words = NULL;

    if (g_shell_parse_argv(blanked, NULL, &words, &cause))
        return words;
    if (cause->code == G_SHELL_ERROR_EMPTY_STRING)
        return g_new0(char *, 1);
    fail(error, "%s: it ends inside quotes, or after a backslash", origin);
    return NULL;
}

char **words_of_variable(const char *name, GError **error)
{
    const char *text = g_getenv(name);

    return words_split(text ? text : "", name, error);
}
