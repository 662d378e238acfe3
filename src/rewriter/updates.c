/* SPDX-License-Identifier: MIT */
#include "rewriter/updates.h"

#include <string.h>

struct search {
    const struct scope *scope;
    GHashTable *values; /* variable -> a GSList of the expressions that are stored in it */
    GPtrArray *stores;  /* the assignments to volatile places */
};

static bool is_volatile_place(const struct node *node)
{
    return node_is_place(node) && clang_isVolatileQualifiedType(node->type);
}

static void add_value(struct search *search, struct node *variable, struct node *value)
{
    GSList *values = g_hash_table_lookup(search->values, variable);

    g_hash_table_steal(search->values, variable);
    g_hash_table_insert(search->values, variable, g_slist_prepend(values, value));
}

static void collect(struct search *search, struct node *node)
{
    bool stores = (node->form == FORM_ASSIGNMENT || node->form == FORM_UPDATE) && child(node, 1);
    struct node *target = stores ? whole_vector(child(node, 0)) : NULL;

    if (node->initialiser)
        add_value(search, node, node->initialiser);
    if (target && is_volatile_place(target))
        g_ptr_array_add(search->stores, node);
    else if (target && target->declaration)
        add_value(search, target->declaration, child(node, 1));
    FOR_EACH(struct node, each, node->children)
        collect(search, each);
}

/* Two places count as one if they are spelt alike. `seen` has the variables already followed. */
static void trace(const struct search *search, struct node *target, struct node *value,
                  GHashTable *seen)
{
    if (value->form == FORM_UNEVALUATED)
        return;
    if (value->form == target->form && is_volatile_place(value) &&
        strcmp(text_of(search->scope, value), text_of(search->scope, target)) == 0)
        value->is_updated = target->is_updated = true;
    if (value->declaration && g_hash_table_add(seen, value->declaration))
        for (GSList *at = g_hash_table_lookup(search->values, value->declaration); at;
             at = at->next)
            trace(search, target, at->data, seen);
    FOR_EACH(struct node, each, value->children)
        trace(search, target, each, seen);
}

void find_volatile_updates(const struct scope *scope, struct node *body)
{
    g_autoptr(GHashTable) values =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free);
    g_autoptr(GPtrArray) stores = g_ptr_array_new();
    struct search search = {scope, values, stores};

    collect(&search, body);
    FOR_EACH(struct node, store, stores) {
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        trace(&search, whole_vector(child(store, 0)), child(store, 1), seen);
    }
}
