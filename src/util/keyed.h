/* SPDX-License-Identifier: MIT */
/* GHashTable with 64-bit keys, such as hashes. */
#ifndef VGCL_UTIL_KEYED_H
#define VGCL_UTIL_KEYED_H

#include <glib.h>
#include <stdint.h>

/* `free_value` may be NULL. */
GHashTable *keyed_new(GDestroyNotify free_value);
void *keyed_get(GHashTable *table, uint64_t key);

/* Returns whether the key is new. */
gboolean keyed_put(GHashTable *table, uint64_t key, const void *value);

/* A table that maps each key to a GPtrArray. The arrays do not own their elements. */
GHashTable *keyed_lists_new(void);
void keyed_append(GHashTable *lists, uint64_t key, const void *element);

/* Returns the key's array, borrowed, or an empty array if the key has none. */
const GPtrArray *keyed_list(GHashTable *lists, uint64_t key);

/* Disjoint sets of keys (union-find). A new key starts in a set of its own. */
GHashTable *keyed_sets_new(void);
void keyed_unite(GHashTable *sets, uint64_t a, uint64_t b);

/* Returns the representative of the set that holds `key`. */
uint64_t keyed_root(GHashTable *sets, uint64_t key);

#endif
