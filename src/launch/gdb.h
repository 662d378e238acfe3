/* SPDX-License-Identifier: MIT */
/* Finds and starts gdb, with debugger.py loaded. */
#ifndef VGCL_LAUNCH_GDB_H
#define VGCL_LAUNCH_GDB_H

#include "launch/launch.h"

/*
 * Sets the paths of gdb and, for Valgrind, of vgdb in the launch. If either is missing, or gdb has
 * no Python, the error says what to install.
 */
bool gdb_find(struct launch *launch, GError **error);

/*
 * Writes the script into `directory`, and starts gdb on vgcl's own streams. Stores the pid, which
 * the caller reaps. Returns a socket to the script, which the caller closes, or -1 with *error set.
 */
int gdb_start(const struct launch *launch, const char *directory, GPid *pid, GError **error);

#endif
