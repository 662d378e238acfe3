/* SPDX-License-Identifier: MIT */
/* Valgrind's command line, and the options that it reads besides. */
#ifndef VGCL_CLI_WRAPPER_WORDS_H
#define VGCL_CLI_WRAPPER_WORDS_H

#include <glib.h>
#include <stdbool.h>

/* Where the program's name is in argv; argc if there is none. */
int wrapper_program_index(int argc, char **argv);

/* Whether there is nothing to filter: another tool, help, the version, or no program. */
bool wrapper_should_pass_through(int argc, char **argv);

/*
 * Returns the options of ~/.valgrindrc, VALGRIND_OPTS, ./.valgrindrc and the command line, in that
 * order, for g_strfreev(). Returns NULL with *error set.
 */
char **wrapper_gather_options(int argc, char **argv, GError **error);

#endif
