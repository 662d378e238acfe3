/* SPDX-License-Identifier: MIT */
/* Tells vgcl of the programs that this one starts, so that none goes missing unnoticed. */
#ifndef VGCL_TRACKER_ATTACH_ANNOUNCE_H
#define VGCL_TRACKER_ATTACH_ANNOUNCE_H

#include <sys/types.h>

/* `file` may have to be looked up in PATH. Both are safe after vfork(), and keep errno. */
void announce_exec(const char *file);
void announce_spawn(pid_t child, const char *file);

#endif
