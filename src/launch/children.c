/* SPDX-License-Identifier: MIT */
#include "launch/children.h"

#include "model/frame.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

void children_adopt_orphans(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

/* Returns the letter of the process's state, or 0 if it is gone. */
static char read_state(pid_t pid, pid_t *parent)
{
    char path[40];
    char text[256] = "";

    snprintf(path, sizeof path, "/proc/%ld/stat", (long)pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    /* "PID (NAME) STATE PARENT ...", where the name may hold anything. */
    const char *name_end = read(fd, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(fd);
    if (!name_end || strlen(name_end) < 4)
        return 0;
    *parent = (pid_t)strtol(name_end + 3, NULL, 10);
    return name_end[2];
}

GHashTable *children_list(void)
{
    GHashTable *children = g_hash_table_new(NULL, NULL);
    siginfo_t unused;
    bool any = waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) == 0;
    g_autoptr(GDir) all = any ? g_dir_open("/proc", 0, NULL) : NULL;

    for (const char *name; all && (name = g_dir_read_name(all));) {
        pid_t pid = (pid_t)strtol(name, NULL, 10);
        pid_t parent = 0;
        if (pid > 0 && read_state(pid, &parent) && parent == getpid())
            g_hash_table_add(children,
                             GINT_TO_POINTER(pid)); /* NOLINT(performance-no-int-to-ptr) */
    }
    /* /proc may hide a child that runs as another user. Pid 0 then stands for that child. */
    if (any && !g_hash_table_size(children))
        g_hash_table_add(children, NULL);
    return children;
}

const char *child_command(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%ld/cmdline", (long)pid);
    g_autofree char *text = NULL;
    gsize length = 0;

    if (!g_file_get_contents(path, &text, &length, NULL) || !length)
        return NULL;
    for (gsize i = 0; i + 1 < length; i++)
        if (!text[i])
            text[i] = ' ';
    return intern(text);
}

bool children_kill_ancestors(pid_t pid)
{
    pid_t parent = 0;

    if (!read_state(pid, &parent) || parent <= 0)
        return false;
    if (parent == getpid())
        return true;
    if (!children_kill_ancestors(parent))
        return false;
    kill(parent, SIGKILL);
    return true;
}

bool child_is_alive(pid_t pid)
{
    pid_t parent = 0;
    char state = read_state(pid, &parent);

    return state && state != 'Z';
}

bool child_is_stopped(pid_t pid)
{
    pid_t parent = 0;

    return read_state(pid, &parent) == 'T';
}
