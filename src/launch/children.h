/* SPDX-License-Identifier: MIT */
/* vgcl's child processes, among them those that the program left behind. */
#ifndef VGCL_LAUNCH_CHILDREN_H
#define VGCL_LAUNCH_CHILDREN_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* Makes vgcl the subreaper of the program's orphans, so that no daemon escapes notice. */
void children_adopt_orphans(void);

/* A new set of the pids of all children, as GINT_TO_POINTER() makes them. */
GHashTable *children_list(void);

/* Returns the process's command line, joined by spaces and interned; NULL if it is unreadable. */
const char *child_command(pid_t pid);

/*
 * Kills the processes between vgcl and its descendant `pid`, outermost first. Returns false if
 * `pid` is not a descendant.
 */
bool children_kill_ancestors(pid_t pid);

/* Whether the process exists and is not a zombie. It need not be a child. */
bool child_is_alive(pid_t pid);

/* Whether a signal has stopped the process. Uses no heap or locks, so it is safe after fork(). */
bool child_is_stopped(pid_t pid);

#endif
