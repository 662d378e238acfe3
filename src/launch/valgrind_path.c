/* SPDX-License-Identifier: MIT */
#include "launch/valgrind_path.h"

#include "model/frame.h"
#include "util/diag.h"

#include <string.h>

bool valgrind_is_stand_in(const char *path)
{
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), STAND_IN_QUESTION, "1", TRUE);
    char *argv[] = {(char *)path, "--version", NULL};
    g_autofree char *answer = NULL;

    return g_spawn_sync(NULL, argv, environment, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &answer,
                        NULL, NULL, NULL) &&
           strstr(answer, STAND_IN_ANSWER);
}

static const char *search(const char *name)
{
    const char *variable = g_getenv("PATH");
    g_auto(GStrv) directories = g_strsplit(variable ? variable : "/bin:/usr/bin", ":", -1);

    for (char **directory = directories; *directory; directory++) {
        g_autofree char *path = g_build_filename(**directory ? *directory : ".", name, NULL);
        g_autofree char *program = g_find_program_in_path(path);
        if (program && !valgrind_is_stand_in(program))
            return intern(program);
    }
    return NULL;
}

const char *valgrind_find(const char *name, GError **error)
{
    g_autofree char *named = strchr(name, '/') ? g_find_program_in_path(name) : NULL;
    const char *found = strchr(name, '/') ? intern(named) : search(name);

    if (!found)
        fail(error,
             "%s: not found; install the valgrind package, or use --valgrind=PATH or --native",
             name);
    return found;
}
