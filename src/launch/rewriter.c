/* SPDX-License-Identifier: MIT */
#include "launch/rewriter.h"

#include "util/diag.h"
#include "util/install.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

bool rewriter_is_installed(GError **error)
{
    g_autofree char *path = install_find_rewriter(NULL);

    return path || fail(error, "the bounds check needs vgcl-rewrite: install Clang and libclang "
                               "(Debian's clang and libclang-dev), and build vgcl again");
}

/* A process group of its own keeps Ctrl-C, which is meant for the program, from the rewriter. */
static void detach(G_GNUC_UNUSED void *unused)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

bool rewriter_start(struct rewriter *rewriter, GError **error)
{
    g_autofree char *path = install_find_rewriter(error);

    if (!path)
        return false;
    int listener = socket_open_unique(SOCK_STREAM, rewriter->name);
    bool is_started =
        listener >= 0 && listen(listener, SOMAXCONN) == 0
            ? g_spawn_async_with_fds(NULL, (char *[]){path, NULL}, NULL,
                                     G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, detach,
                                     NULL, &rewriter->pid, listener, -1, -1, error)
            : fail_errno(error, "the rewriter's socket");
    if (listener >= 0)
        close(listener);
    return is_started;
}

void rewriter_stop(struct rewriter *rewriter)
{
    if (!rewriter->pid)
        return;
    /* If the rewriter has ended, the supervisor has reaped it, and its pid may have been reused. */
    if (waitpid(rewriter->pid, NULL, WNOHANG) == 0) {
        kill(rewriter->pid, SIGKILL);
        waitpid(rewriter->pid, NULL, 0);
    }
    rewriter->pid = 0;
}
