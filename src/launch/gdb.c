/* SPDX-License-Identifier: MIT */
#include "launch/gdb.h"

#include "launch/signals.h"
#include "util/diag.h"
#include "util/embedded.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* Where debugger.py expects its socket. */
#define SCRIPT_FD 3

static bool has_python(const char *gdb)
{
    const char *argv[] = {gdb, "-nx", "-batch", "-ex", "python print(6 * 7)", NULL};
    g_autofree char *output = NULL;

    return g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &output,
                        NULL, NULL, NULL) &&
           g_str_has_suffix(output, "42\n");
}

static const char *find_program(const char *name)
{
    g_autofree char *path = g_find_program_in_path(name);

    return intern(path);
}

/* vgdb has to be of Valgrind's own version. */
static const char *find_vgdb(const char *valgrind)
{
    g_autofree char *directory = g_path_get_dirname(valgrind);
    const char *beside = find_program(intern_printf("%s/vgdb", directory));

    return beside ? beside : find_program("vgdb");
}

bool gdb_find(struct launch *launch, GError **error)
{
    launch->gdb = find_program("gdb");
    if (!launch->gdb)
        return fail(error, "--debug needs gdb, which is not in PATH; install the package gdb");
    if (!has_python(launch->gdb))
        return fail(error,
                    "--debug needs a gdb with Python, and %s has none; install the package gdb "
                    "rather than gdb-minimal",
                    launch->gdb);
    if (launch->backend == BACKEND_VALGRIND && !(launch->vgdb = find_vgdb(launch->valgrind)))
        return fail(error, "--debug needs vgdb, which comes with Valgrind; install the package "
                           "valgrind or valgrind-gdb, or use --native");
    return true;
}

static void prepare_child(G_GNUC_UNUSED void *unused)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signals_restore();
}

int gdb_start(const struct launch *launch, const char *directory, GPid *pid, GError **error)
{
    g_autofree char *script = g_build_filename(directory, "debugger.py", NULL);
    const char *argv[] = {launch->gdb, "-q", "-x", script, "-ex", "continue", NULL};
    int ends[2];

    if (!g_file_set_contents(script, embedded_debugger_py, -1, error))
        return -1;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        fail_errno(error, "gdb's socket");
        return -1;
    }
    bool is_started = g_spawn_async_with_pipes_and_fds(
        NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CHILD_INHERITS_STDIN, prepare_child,
        NULL, -1, -1, -1, &ends[1], &(int){SCRIPT_FD}, 1, pid, NULL, NULL, NULL, error);
    close(ends[1]);
    if (is_started)
        return ends[0];
    close(ends[0]);
    return -1;
}
