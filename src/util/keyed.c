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

struct element {
    struct element *parent;
    uint64_t key;
};

GHashTable *keyed_sets_new(void)
{
    return keyed_new(g_free);
}

static struct element *root_of(GHashTable *sets, uint64_t key)
{
    struct element *element = keyed_get(sets, key);

    if (!element) {
        keyed_put(sets, key, element = g_new(struct element, 1));
        *element = (struct element){element, key};
    }
    while (element->parent != element)
        element = element->parent = element->parent->parent;
    return element;
}

void keyed_unite(GHashTable *sets, uint64_t a, uint64_t b)
{
    struct element *root = root_of(sets, a);

    root->parent = root_of(sets, b);
}

uint64_t keyed_root(GHashTable *sets, uint64_t key)
{
    return root_of(sets, key)->key;
}
