/* SPDX-License-Identifier: MIT */
/* Tells vgcl of the programs that this process starts, so that none escapes tracking unnoticed. */
#ifndef VGCL_TRACKER_ATTACH_ANNOUNCE_H
#define VGCL_TRACKER_ATTACH_ANNOUNCE_H

#include <sys/types.h>

/* A `file` with no slash is looked up in PATH. All are safe after vfork(), and preserve errno. */
void announce_exec(const char *file);
void announce_spawn(pid_t child, const char *file);

/* Like announce_exec(), with the first two arguments of execveat(). */
void announce_exec_at(int fd, const char *path);

#endif
