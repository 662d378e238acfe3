/* SPDX-License-Identifier: MIT */
/*
 * vgcl-rewrite. `vgcl run` starts it with a listening socket as its standard input, so that the
 * user's process gains neither a child nor a second LLVM. Each request gets a process of its own.
 */
#include "rewriter/request.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

/* Any user can connect to an abstract socket, and a request can name files to read. */
static bool is_own_user(int connection, struct ucred *peer)
{
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, peer, &(socklen_t){sizeof *peer}) == 0 &&
           peer->uid == geteuid();
}

static void serve(int connection, pid_t peer)
{
    signal(SIGCHLD, SIG_DFL);
    close(STDIN_FILENO);
    connection_open(connection, peer);
    connection_send(request_answer(connection_receive()));
    finish();
}

int main(void)
{
    signal(SIGCHLD, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    for (;;) {
        struct ucred peer;
        int connection = accept4(STDIN_FILENO, NULL, NULL, SOCK_CLOEXEC);
        if (connection < 0 && errno != EINTR && errno != ECONNABORTED) {
            perror("vgcl-rewrite: this is for 'vgcl run' to start");
            return 2;
        }
        if (connection >= 0 && is_own_user(connection, &peer) && fork() == 0)
            serve(connection, peer.pid);
        close(connection);
    }
}
