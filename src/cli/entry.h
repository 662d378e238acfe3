/* SPDX-License-Identifier: MIT */
/* The start-up and clean-up that vgcl and vgcl-valgrind share. */
#ifndef VGCL_CLI_ENTRY_H
#define VGCL_CLI_ENTRY_H

#include <glib.h>

/* Returns the body's exit status, and prints its error if it sets one. */
int entry_run(int (*body)(int argc, char **argv, GError **error), int argc, char **argv);

#endif
