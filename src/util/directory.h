/* SPDX-License-Identifier: MIT */
/* Listing, finding, making and removing directories. */
#ifndef VGCL_UTIL_DIRECTORY_H
#define VGCL_UTIL_DIRECTORY_H

#include <glib.h>

/*
 * Returns the sorted paths of the entries whose names have this prefix and suffix, in an array that
 * frees them. Hidden entries are left out unless the prefix starts with a dot. If the directory
 * cannot be read, returns an empty array and sets *error.
 */
GPtrArray *directory_list(const char *directory, const char *prefix, const char *suffix,
                          GError **error);

/*
 * Makes a private directory with a random name. Returns its absolute path for g_free(), or NULL
 * with *error set.
 */
char *directory_make_temporary(GError **error);

/*
 * Returns the root of the version-controlled tree that holds the working directory, for g_free();
 * or NULL if there is none.
 */
char *directory_find_repository(void);

/* Removes a directory and its contents, without following symbolic links. */
void directory_remove(const char *directory);

#endif
