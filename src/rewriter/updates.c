/* SPDX-License-Identifier: MIT */
#include "rewriter/updates.h"

#include "rewriter/shadows.h"

#include <string.h>

struct search {
    GHashTable *values; /* variable -> a GSList of the expressions that are stored in it */
    GPtrArray *stores;  /* the assignments to volatile places */
};

static bool is_volatile_place(struct node *node)
{
    return clang_isVolatileQualifiedType(node->type) && is_shadowed(node);
}

/* For `*p` or `p[0]`, returns `p`. Otherwise NULL. */
static struct node *pointer_to(const struct node *place)
{
    int64_t index = 1;

    if (place->form == FORM_DEREFERENCE)
        return child(place, 0);
    return place->form == FORM_SUBSCRIPT && node_constant(subscript_index(place), &index) && !index
               ? subscript_base(place)
               : NULL;
}

/* Whether two expressions are written alike, but for parentheses, spaces and constant folding. */
static bool is_alike(struct node *a, struct node *b)
{
    int64_t values[2];

    a = stripped(a);
    b = stripped(b);
    if (node_constant(a, &values[0]) && node_constant(b, &values[1]))
        return values[0] == values[1];
    if (pointer_to(a) && pointer_to(b))
        return is_alike(pointer_to(a), pointer_to(b));
    bool is_same = (a->children->len || *node_name(a)) && a->form == b->form &&
                   a->declaration == b->declaration && strcmp(a->operator, b->operator) == 0 &&
                   strcmp(node_name(a), node_name(b)) == 0 && a->children->len == b->children->len;
    for (guint i = 0; is_same && i < a->children->len; i++)
        is_same = is_alike(child(a, i), child(b, i));
    return is_same;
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
    else if (target && !is_shadowed(target) && root_variable(target))
        add_value(search, root_variable(target), child(node, 1));
    FOR_EACH(struct node, each, node->children)
        collect(search, each);
}

/* Marks the target if the value may come from it. `seen` has the variables already followed. */
static void trace(const struct search *search, struct node *target, struct node *value,
                  GHashTable *seen)
{
    if (value->form == FORM_UNEVALUATED)
        return;
    if (value == stripped(value) && is_volatile_place(value) && is_alike(value, target))
        value->is_updated = target->is_updated = true;
    if (value->declaration && g_hash_table_add(seen, value->declaration))
        for (GSList *at = g_hash_table_lookup(search->values, value->declaration); at;
             at = at->next)
            trace(search, target, at->data, seen);
    FOR_EACH(struct node, each, value->children)
        trace(search, target, each, seen);
}

/* In `if (x > *p) *p = x;` the store depends on the old value, as it does in max(). */
static struct node *comparison_for(const struct node *store)
{
    const struct node *statement = store->parent;

    while (statement->kind == CXCursor_CompoundStmt)
        statement = statement->parent;
    struct node *test = statement->kind == CXCursor_IfStmt ? stripped(child(statement, 0)) : NULL;
    if (!test || test->form != FORM_BINARY || !strpbrk(test->operator, "<>") ||
        node_constant(child(store, 1), &(int64_t){0}))
        return NULL;
    return is_alike(child(test, 0), child(store, 1)) || is_alike(child(test, 1), child(store, 1))
               ? test
               : NULL;
}

void find_volatile_updates(struct node *body)
{
    g_autoptr(GHashTable) values =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free);
    g_autoptr(GPtrArray) stores = g_ptr_array_new();
    struct search search = {values, stores};

    collect(&search, body);
    FOR_EACH(struct node, store, stores) {
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        struct node *target = whole_vector(child(store, 0));
        trace(&search, target, child(store, 1), seen);
        if (comparison_for(store))
            trace(&search, target, comparison_for(store), seen);
    }
}
