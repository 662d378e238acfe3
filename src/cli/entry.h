/* SPDX-License-Identifier: MIT */
/* What vgcl and vgcl-valgrind both do first and last. */
#ifndef VGCL_CLI_ENTRY_H
#define VGCL_CLI_ENTRY_H

#include <glib.h>

/* Returns the body's exit status, and prints its error if it sets one. */
int entry_run(int (*body)(int argc, char **argv, GError **error), int argc, char **argv);

#endif
