/* SPDX-License-Identifier: MIT */
#include "launch/environment.h"

#include "tracker/debug_format.h"
#include "tracker/log_format.h"
#include "tracker/rewrite_format.h"
#include "util/array.h"
#include "util/diag.h"
#include "util/install.h"

#include <string.h>
#include <unistd.h>

char **environment_append(char **environment, const char *name, const char *value)
{
    const char *old = g_environ_getenv(environment, name);
    g_autofree char *joined = old && *old ? g_strconcat(old, ":", value, NULL) : g_strdup(value);

    return g_environ_setenv(environment, name, joined, TRUE);
}

char **environment_add_defaults(char **environment, const struct rules *rules, enum fact fact)
{
    g_autoptr(GPtrArray) defaults = rules_facts(rules, fact);

    FOR_EACH(const char, setting, defaults) {
        g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
        environment = g_environ_setenv(environment, parts[0], parts[1], FALSE);
    }
    return environment;
}

char **environment_add_rewriter(char **environment, const struct launch *launch, const char *socket)
{
    environment = environment_add_defaults(environment, launch->rules, FACT_BOUNDS_ENV);
    return g_environ_setenv(environment, REWRITE_VARIABLE, socket, TRUE);
}

char **environment_add_debugger(char **environment, const char *socket)
{
    /* The debugger's word comes first, as the tracker passes only a limited length to a child. */
    g_autofree char *words =
        g_strconcat(DEBUG_WORD, socket, g_environ_getenv(environment, TRACK_CHECKS_VARIABLE), NULL);

    return g_environ_setenv(environment, TRACK_CHECKS_VARIABLE, words, TRUE);
}

/* LD_PRELOAD cannot quote a space or a colon, so a path with either is replaced by a link. */
static char *loadable_tracker(const char *directory, GError **error)
{
    g_autofree char *path = install_find_tracker(error);

    if (!path || !strpbrk(path, ": "))
        return g_steal_pointer(&path);
    g_autofree char *link = g_build_filename(directory, TRACK_LIBRARY, NULL);
    if (!strpbrk(link, ": ") && symlink(path, link) == 0)
        return g_steal_pointer(&link);
    fail(error, "%s: cannot be preloaded, as its path and the run's have a space or a colon", path);
    return NULL;
}

static char *list_checks(const struct launch *launch)
{
    g_autoptr(GPtrArray) libraries = rules_facts(launch->rules, FACT_RELEASES_LATE);
    GString *checks = g_string_new(NULL);

    for (enum check check = 0; check < CHECK_COUNT; check++)
        if ((launch->checks.on | launch->checks.off) & CHECK_BIT(check))
            g_string_append_printf(checks, ",%s%s",
                                   launch->checks.off & CHECK_BIT(check) ? TRACK_OFF : "",
                                   check_words(check)->name);
    /* The tracker cannot see a runtime that GCC linked statically. */
    if (launch->backend == BACKEND_SANITIZER)
        g_string_append(checks, "," TRACK_ALWAYS_LOG);
    FOR_EACH(const char, library, libraries)
        if (checks->len + strlen("," TRACK_AWAIT) + strlen(library) < TRACK_LONGEST_CHECKS)
            g_string_append_printf(checks, "," TRACK_AWAIT "%s", library);
    return g_string_free(checks, FALSE);
}

char **environment_make(const struct launch *launch, const char *directory, const char *alarm,
                        GError **error)
{
    g_autofree char *tracker = launch->track ? loadable_tracker(directory, error) : NULL;
    g_autoptr(GPtrArray) caches = rules_facts(launch->rules, FACT_KERNEL_CACHE);

    if (launch->track && !tracker)
        return NULL;
    char **environment = g_get_environ();
    FOR_EACH(const char, name, caches)
        if (launch->kernel_cache)
            environment = g_environ_setenv(environment, name, launch->kernel_cache, TRUE);
    if (!tracker)
        return environment;
    environment = g_environ_setenv(environment, TRACK_DIRECTORY_VARIABLE, directory, TRUE);
    environment = g_environ_setenv(environment, TRACK_ALARM_VARIABLE, alarm, TRUE);
    g_autofree char *checks = list_checks(launch);
    environment = g_environ_setenv(environment, TRACK_CHECKS_VARIABLE, checks, TRUE);
    /* Append: the user's preloads see calls first, and the last layer is nearest the program. */
    environment = environment_append(environment, "OPENCL_LAYERS", tracker);
    return environment_append(environment, "LD_PRELOAD", tracker);
}

void environment_clean_up(const char *directory)
{
    g_autofree char *link = g_build_filename(directory, TRACK_LIBRARY, NULL);

    unlink(link);
}
