/* SPDX-License-Identifier: MIT */
/* Listing, finding, making and removing directories. */
#ifndef VGCL_UTIL_DIRECTORY_H
#define VGCL_UTIL_DIRECTORY_H

#include <glib.h>

/*
 * The paths of the entries whose names start and end so, sorted, in an array that frees them.
 * Hidden entries are left out. A directory that cannot be read is empty, and sets *error.
 */
GPtrArray *directory_list(const char *directory, const char *prefix, const char *suffix,
                          GError **error);

/*
 * Makes a private directory with a random name. Returns its
 * absolute path, or NULL with *error set.
 */
char *directory_make_temporary(GError **error);

/* The top of the working copy that holds the working directory, for g_free(); NULL if none does. */
char *directory_find_repository(void);

/* Removes a directory with all in it, following no link. */
void directory_remove(const char *directory);

#endif
