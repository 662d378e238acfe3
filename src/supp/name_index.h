/* SPDX-License-Identifier: MIT */
/* Finds the names that a pattern with Valgrind's wildcards matches, without trying them all. */
#ifndef VGCL_SUPP_NAME_INDEX_H
#define VGCL_SUPP_NAME_INDEX_H

#include <glib.h>

struct name_index;

struct name_index *name_index_new(void);
void name_index_free(struct name_index *index);

/* Files a number under a name, which must outlive the index. Call it only before any search. */
void name_index_add(struct name_index *index, const char *name, guint number);

/* Append to `numbers` the guints filed under exactly `name`, or under any name that matches. */
void name_index_get(const struct name_index *index, const char *name, GArray *numbers);
void name_index_search(struct name_index *index, const char *pattern, GArray *numbers);

/* A hash key for the text's first `length` bytes; NULL if it has fewer, or a wildcard there. */
void *gram_at(const char *text, size_t length);

/* Puts an array of guint in ascending order. */
void numbers_sort(GArray *numbers);

#endif
