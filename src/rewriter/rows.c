/* SPDX-License-Identifier: MIT */
#include "rewriter/rows.h"

/* The array or structure of which the place is an element or a member, or NULL. */
static struct node *whole_of(const struct node *place)
{
    if (place->form == FORM_DOT)
        return stripped(child(place, 0));
    struct node *base = place->form == FORM_SUBSCRIPT ? stripped(subscript_base(place)) : NULL;

    return base && base->shape == SHAPE_ARRAY ? base : NULL;
}

static const struct node *user_of(const struct node *node)
{
    do
        node = node->parent;
    while (node->form == FORM_TRANSPARENT);
    return node;
}

/* An atomic function accesses just the place whose address it is given. */
static bool is_atomic_operand(const struct node *place)
{
    const struct node *call = user_of(place)->form == FORM_ADDRESS ? user_of(user_of(place)) : NULL;

    return call && call->form == FORM_CALL &&
           (g_str_has_prefix(node_name(call), "atomic_") ||
            g_str_has_prefix(node_name(call), "atom_"));
}

const struct node *accessed_part(const struct node *place)
{
    while (place && !node_uses(place) && !is_atomic_operand(place))
        place = whole_of(user_of(place)) == place ? user_of(place) : NULL;
    return place;
}

static bool may_leave_row(const struct node *place)
{
    const struct node *row = place->form == FORM_SUBSCRIPT ? whole_of(place) : NULL;
    int64_t number = 0;

    if (!row || row->form != FORM_SUBSCRIPT || clang_getArraySize(row->type) <= 0 ||
        (node_constant(subscript_index(row), &number) && number == 0))
        return false;
    struct interval at = interval_of(subscript_index(place));
    return !at.is_known || at.high >= clang_getArraySize(row->type);
}

bool needs_row_check(const struct node *subscript)
{
    const struct node *part = may_leave_row(subscript) ? accessed_part(subscript) : NULL;

    return part && !part->hoisted_checks;
}

const char *hoisted_row_checks(struct scope *scope, struct node *place)
{
    const char *checks = "";

    for (; place; place = whole_of(place))
        if (may_leave_row(place))
            checks = format("%s & ((ulong)(long)(%s) < %lld)", checks,
                            plain(scope, subscript_index(place)),
                            clang_getArraySize(whole_of(place)->type));
    return checks;
}
