/* SPDX-License-Identifier: MIT */
/* Reads suppression files by Valgrind's grammar, noting all that Valgrind would refuse or skip. */
#ifndef VGCL_SUPP_PARSE_H
#define VGCL_SUPP_PARSE_H

#include "supp/set.h"

/*
 * Adds a file's rules, or those that --gen-suppressions left in a text log. Fails only if the file
 * cannot be read: faults in it become the set's problems.
 */
bool supp_read_file(struct supp_set *set, const char *path, GError **error);

/* Like supp_read_file(), for rules in memory. Modifies `text`. Problems cite `name` as the file. */
void supp_read_text(struct supp_set *set, const char *name, char *text, size_t length);

#endif
