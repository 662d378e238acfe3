/* SPDX-License-Identifier: MIT */
#include "util/keyed.h"

GHashTable *keyed_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, free_value);
}

void *keyed_get(GHashTable *table, uint64_t key)
{
    return g_hash_table_lookup(table, &key);
}

gboolean keyed_put(GHashTable *table, uint64_t key, const void *value)
{
    return g_hash_table_insert(table, g_memdup2(&key, sizeof key), (void *)value);
}

GHashTable *keyed_lists_new(void)
{
    return keyed_new((GDestroyNotify)g_ptr_array_unref);
}

void keyed_append(GHashTable *lists, uint64_t key, const void *element)
{
    GPtrArray *list = keyed_get(lists, key);

    if (!list)
        keyed_put(lists, key, list = g_ptr_array_new());
    g_ptr_array_add(list, (void *)element);
}

const GPtrArray *keyed_list(GHashTable *lists, uint64_t key)
{
    static const GPtrArray none;
    const GPtrArray *list = keyed_get(lists, key);

    return list ? list : &none;
}
