/* SPDX-License-Identifier: MIT */
#include "launch/command.h"

#include "input/saved_run.h"
#include "tracker/log_format.h"
#include "util/array.h"
#include "util/diag.h"
#include "util/install.h"

#include <string.h>
#include <unistd.h>

#define TRACKER_LINK "libvgcl-track.so"

static void add_valgrind(GStrvBuilder *argv, const struct launch *launch)
{
    /* The user's own options come after these, and so can change them. */
    static const char *const defaults[] = {
        "--command-line-only=yes", /* no .valgrindrc, no VALGRIND_OPTS */
        "--leak-check=full",
        "--show-leak-kinds=all",
        "--num-callers=100", /* Intel's compiler alone is over 50 deep */
        "--keep-debuginfo=yes",
        "--track-origins=yes",
        "--demangle=no",
        "--vgdb=no", /* its pipes have guessable names, and outlive a kill */
    };
    g_autoptr(GString) directory = g_string_new(launch->directory);

    g_strv_builder_add(argv, launch->valgrind);
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        g_strv_builder_add(argv, defaults[i]);
    if (launch->trace_children) {
        g_strv_builder_add(argv, "--trace-children=yes");
        g_autoptr(GPtrArray) tools = rules_facts(launch->rules, FACT_DRIVER_TOOL);
        g_ptr_array_add(tools, NULL);
        g_autofree char *globs = g_strjoinv(",", (char **)tools->pdata);
        g_strv_builder_add(argv, intern_printf("--trace-children-skip=%s", globs));
    }
    FOR_EACH(const char, option, launch->valgrind_options)
        g_strv_builder_add(argv, option);

    /* With %p in the text log's name too, a fork's XML would land in its parent's file. */
    g_string_replace(directory, "%", "%%", 0);
    g_autofree char *xml =
        g_strconcat("--xml-file=", directory->str, "/" SAVED_LOG_PREFIX "%p.xml", NULL);
    g_autofree char *text = g_strconcat("--log-file=", directory->str, "/" SAVED_MESSAGES, NULL);
    const char *const fixed[] = {"--tool=memcheck", "--xml=yes", xml, text, "--"};
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        g_strv_builder_add(argv, fixed[i]);
}

char **command_arguments(const struct launch *launch)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();

    if (launch->valgrind)
        add_valgrind(argv, launch);
    for (char **argument = launch->argv; *argument; argument++)
        g_strv_builder_add(argv, *argument);
    return g_strv_builder_end(argv);
}

/* Last in a list: the user's preloads see calls first, and the last layer is next to the program.
 */
static char **append(char **environment, const char *name, const char *value)
{
    const char *old = g_environ_getenv(environment, name);
    g_autofree char *joined = old && *old ? g_strconcat(old, ":", value, NULL) : g_strdup(value);

    return g_environ_setenv(environment, name, joined, TRUE);
}

/* LD_PRELOAD has no way to quote its separators. */
static char *loadable_tracker(const struct launch *launch, GError **error)
{
    g_autofree char *path = install_find_tracker(error);

    if (!path || !strpbrk(path, ": "))
        return g_steal_pointer(&path);
    g_autofree char *link = g_build_filename(launch->directory, TRACKER_LINK, NULL);
    if (!strpbrk(link, ": ") && symlink(path, link) == 0)
        return g_steal_pointer(&link);
    fail(error, "%s: cannot be preloaded, as its path and the run's have a space or a colon", path);
    return NULL;
}

char **command_environment(const struct launch *launch, GError **error)
{
    g_autofree char *tracker = launch->track ? loadable_tracker(launch, error) : NULL;

    if (launch->track && !tracker)
        return NULL;
    char **environment = g_get_environ();
    g_autoptr(GPtrArray) caches = rules_facts(launch->rules, FACT_KERNEL_CACHE);
    g_autoptr(GPtrArray) defaults = rules_facts(launch->rules, FACT_MEMCHECK_ENV);
    FOR_EACH(const char, name, caches)
        if (launch->kernel_cache)
            environment = g_environ_setenv(environment, name, launch->kernel_cache, TRUE);
    FOR_EACH(const char, setting, defaults) {
        g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
        if (launch->valgrind)
            environment = g_environ_setenv(environment, parts[0], parts[1], FALSE);
    }
    if (!tracker)
        return environment;
    environment = g_environ_setenv(environment, TRACK_DIRECTORY_VARIABLE, launch->directory, TRUE);
    environment = append(environment, "OPENCL_LAYERS", tracker);
    environment = append(environment, "LD_PRELOAD", tracker);
    /* AddressSanitizer refuses to start after any preloaded library, unless told otherwise. */
    return launch->valgrind ? environment
                            : append(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
}

void command_clean_up(const struct launch *launch)
{
    g_autofree char *link = g_build_filename(launch->directory, TRACKER_LINK, NULL);
    unlink(link);
}
