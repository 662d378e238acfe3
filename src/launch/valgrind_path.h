/* SPDX-License-Identifier: MIT */
/* Finds the real Valgrind, where vgcl-valgrind may have been put in its place. */
#ifndef VGCL_LAUNCH_VALGRIND_PATH_H
#define VGCL_LAUNCH_VALGRIND_PATH_H

#include <glib.h>
#include <stdbool.h>

/* While this is set, vgcl-valgrind only prints the answer. */
#define STAND_IN_QUESTION "VGCL_STAND_IN_QUESTION"
#define STAND_IN_ANSWER "vgcl stands in\n"

/* Asks the program, so that a copy or a script is known as well as a link is. */
bool valgrind_is_stand_in(const char *path);

/* Looks a name up in PATH, past any stand-in. Returns an interned path, or NULL with *error set. */
const char *valgrind_find(const char *name, GError **error);

#endif
