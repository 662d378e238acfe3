/* SPDX-License-Identifier: MIT */
#include "rewriter/events.h"

#include <string.h>

bool is_async_copy(const struct node *node)
{
    return node->form == FORM_CALL && g_str_has_prefix(node_name(node), "async_work_group_");
}

/* The outermost expression that is the node, an element of it, or the address of either. */
static const struct node *widen(const struct node *node)
{
    while (node->parent->form == FORM_TRANSPARENT || node->parent->form == FORM_ADDRESS ||
           node->parent->form == FORM_SUBSCRIPT)
        node = node->parent;
    return node;
}

/* The variable or array that gets the copy's event, or NULL. */
static struct node *keeper_of(const struct node *copy)
{
    struct node *user = widen(copy)->parent;

    if (user->form == FORM_ASSIGNMENT)
        return node_is_whole_statement(user) ? root_variable(child(user, 0)) : NULL;
    return user->kind == CXCursor_VarDecl ? user : NULL;
}

/*
 * Whether the node keeps the variable's events apart from others: it neither puts a foreign event
 * in the variable, nor passes the variable's event elsewhere.
 */
static bool keeps_apart(const struct node *node, const struct node *variable)
{
    if (is_async_copy(node) && keeper_of(node) == variable) {
        const struct node *joined = root_variable(last_child(node));
        return !joined || joined == variable;
    }
    if (node == variable)
        return !node->initialiser || is_async_copy(stripped(node->initialiser));
    if (node->declaration != variable)
        return true;
    const struct node *use = widen(node);
    struct node *user = use->parent;
    if (user->form == FORM_ASSIGNMENT)
        return use == child(user, 0) && is_async_copy(stripped(child(user, 1)));
    return is_async_copy(user)
               ? keeper_of(user) == variable
               : user->form == FORM_CALL && strcmp(node_name(user), "wait_group_events") == 0;
}

static bool is_followed(const struct node *node, const struct node *variable)
{
    FOR_EACH(const struct node, each, node->children)
        if (!is_followed(each, variable))
            return false;
    return keeps_apart(node, variable);
}

static unsigned channel_of(const struct function *function, const struct node *variable)
{
    g_autoptr(GPtrArray) keepers = g_ptr_array_new();
    guint index = 0;

    if (!variable || variable->kind != CXCursor_VarDecl || variable->shape == SHAPE_POINTER ||
        !is_followed(function->definition, variable))
        return 0;
    FOR_EACH(const struct node, call, function->barriers)
        if (is_async_copy(call) && keeper_of(call))
            array_add_once(keepers, keeper_of(call));
    return g_ptr_array_find(keepers, variable, &index) ? 1 + index % (CHANNELS - 1) : 0;
}

unsigned channel_of_copy(const struct function *function, const struct node *call)
{
    return channel_of(function, keeper_of(call));
}

unsigned channels_of_wait(const struct function *function, const struct node *call)
{
    unsigned channel = channel_of(function, root_variable(last_child(call)));

    return channel ? 1 | 1U << channel : (1U << CHANNELS) - 1;
}
