/* SPDX-License-Identifier: MIT */
#include "tracker/attach/announce.h"

#include "tracker/core/process.h"
#include "tracker/log/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <valgrind/valgrind.h>

/* Returns the executable's path, perhaps in `room`, or NULL. */
static const char *look_up(const char *file, char room[PATH_MAX])
{
    if (strchr(file, '/'))
        return access(file, X_OK) == 0 ? file : NULL;
    for (const char *next = getenv("PATH"); next && *next;) {
        size_t length = strcspn(next, ":");
        if (length && length + strlen(file) + 2 <= PATH_MAX) {
            stpcpy(stpcpy(mempcpy(room, next, length), "/"), file);
            if (access(room, X_OK) == 0)
                return room;
        }
        next += length + (next[length] == ':');
    }
    return NULL;
}

void announce_spawn(pid_t child, const char *file)
{
    int program_errno = errno;
    char room[PATH_MAX];
    const char *path = process_is_tracked() ? look_up(file, room) : NULL;

    if (path && mode.under_valgrind)
        VALGRIND_PRINTF(TRACK_EXEC_MARKER "%ld %s\n", (long)child, path);
    if (path && track_gains_privileges(path))
        log_file_report_untrackable(path);
    errno = program_errno;
}

void announce_exec(const char *file)
{
    int program_errno = errno;

    announce_spawn(getpid(), file);
    if (mode.under_valgrind && process_is_tracked())
        log_file_rename_memcheck_log();
    errno = program_errno;
}

void announce_exec_at(int fd, const char *path)
{
    int program_errno = errno;
    char link[sizeof "/proc/self/fd/-2147483648"];
    char start[PATH_MAX] = "";
    char whole[PATH_MAX];

    snprintf(link, sizeof link, fd == AT_FDCWD ? "/proc/self/cwd" : "/proc/self/fd/%d", fd);
    /* A deleted or anonymous file has no name but the link's. */
    if (*path != '/' && (readlink(link, start, sizeof start - 1) < 0 || access(start, F_OK) != 0))
        memcpy(start, link, sizeof link);
    if (snprintf(whole, sizeof whole, "%s%s%s", start, *start && *path ? "/" : "", path) < PATH_MAX)
        announce_exec(whole);
    errno = program_errno;
}
