/* SPDX-License-Identifier: MIT */
/* Valgrind writes to its text log, which vgcl keeps, that it waits for gdb and how to connect. */
#ifndef VGCL_LAUNCH_VGDB_PROMPT_H
#define VGCL_LAUNCH_VGDB_PROMPT_H

/* The first of Valgrind's options by which the user sets vgdb up, or NULL. The list ends with NULL.
 */
const char *vgdb_prompt_option(const char *const *options);

/* Prints the lines of the prompts in a run's directory that have not been printed yet. */
void vgdb_prompt_relay(const char *directory);

#endif
