/* SPDX-License-Identifier: MIT */
/* vgcl's child processes, among them those that the program left behind. */
#ifndef VGCL_LAUNCH_CHILDREN_H
#define VGCL_LAUNCH_CHILDREN_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/*
 * Has the kernel give the program's orphans to vgcl rather than
 * to init, so that no daemon hides.
 */
void children_adopt_orphans(void);

/* A new set of the pids of all children, as GINT_TO_POINTER() makes them. */
GHashTable *children_list(void);

/* The arguments with spaces between them, interned; NULL if they cannot be read. */
const char *child_command(pid_t pid);

/* Kills the processes between vgcl and a descendant, outermost first. False if it is no descendant.
 */
bool children_kill_ancestors(pid_t pid);

/* Whether any process, a child or not, exists and is no zombie. */
bool child_is_alive(pid_t pid);

/* Needs neither memory nor locks, so that a fork of vgcl may call it. */
bool child_is_stopped(pid_t pid);

#endif
