/* SPDX-License-Identifier: MIT */
/* Finds the real Valgrind, where vgcl-valgrind may have been put in its place. */
#ifndef VGCL_LAUNCH_VALGRIND_PATH_H
#define VGCL_LAUNCH_VALGRIND_PATH_H

#include <glib.h>
#include <stdbool.h>

/* While this environment variable is set, vgcl-valgrind only prints STAND_IN_ANSWER. */
#define STAND_IN_QUESTION "VGCL_STAND_IN_QUESTION"
#define STAND_IN_ANSWER "vgcl stands in\n"

/* Whether `path` is vgcl-valgrind. Runs it to ask, so that copies and scripts are detected too. */
bool valgrind_is_stand_in(const char *path);

/*
 * Looks a name up in PATH, skipping vgcl-valgrind. Returns an interned path, or NULL with *error
 * set.
 */
const char *valgrind_find(const char *name, GError **error);

#endif
