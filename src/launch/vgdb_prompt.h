/* SPDX-License-Identifier: MIT */
/*
 * Shows the user Valgrind's prompt that it is waiting for gdb, and how to connect. Valgrind writes
 * that prompt to its text log, which vgcl captures.
 */
#ifndef VGCL_LAUNCH_VGDB_PROMPT_H
#define VGCL_LAUNCH_VGDB_PROMPT_H

/* Returns the first --vgdb-* option in a NULL-terminated list of Valgrind's options, or NULL. */
const char *vgdb_prompt_option(const char *const *options);

/* Prints the lines of the prompts in a run's directory that have not been printed yet. */
void vgdb_prompt_relay(const char *directory);

#endif
