/* SPDX-License-Identifier: MIT */
#include "rewriter/hoisting.h"

#include "rewriter/rows.h"

#include <string.h>

#define LONGEST_CHECKS 16384

static void find_changes(struct hoisting *hoisting, struct node *node)
{
    if (node->kind == CXCursor_VarDecl)
        g_hash_table_add(hoisting->changed, node);
    else
        hoisting->declares_types |= clang_isDeclaration(node->kind) != 0;
    if (node->form == FORM_ASSIGNMENT || node->form == FORM_UPDATE)
        g_hash_table_add(hoisting->changed, whole_vector(child(node, 0))->declaration);
    FOR_EACH(struct node, each, node->children)
        find_changes(hoisting, each);
}

struct hoisting hoisting_new(struct scope *scope, struct node *code)
{
    struct hoisting hoisting = {scope, g_hash_table_new(NULL, NULL), g_ptr_array_new(),
                                g_string_new(NULL), false};

    find_changes(&hoisting, code);
    return hoisting;
}

bool hoisting_is_steady(const struct hoisting *hoisting, const struct node *variable)
{
    return variable && variable->is_automatic && !variable->is_address_taken &&
           !g_hash_table_contains(hoisting->changed, variable);
}

static bool mentions_changed(const struct hoisting *hoisting, const struct node *node)
{
    FOR_EACH(const struct node, each, node->children)
        if (mentions_changed(hoisting, each))
            return true;
    return node->declaration && g_hash_table_contains(hoisting->changed, node->declaration);
}

bool hoisting_constant(const struct hoisting *hoisting, const struct node *node, int64_t *value)
{
    return !mentions_changed(hoisting, node) && node_constant(node, value);
}

void hoisting_add(struct hoisting *hoisting, struct node *code, place_test *is_known)
{
    if (code->form == FORM_UNEVALUATED || hoisting->declares_types)
        return;
    FOR_EACH(struct node, each, code->children)
        hoisting_add(hoisting, each, is_known);
    if ((!node_is_indirection(code) && code->form != FORM_DOT) || code->hoisted_checks ||
        !node_uses(code) || !is_known(hoisting, code))
        return;
    /* Ahead of the code, the place must be emitted without row checks, which record faults. */
    code->hoisted_checks++;
    struct value place = emit_place(hoisting->scope, code, true);
    code->hoisted_checks--;
    if (place.is_proven || !place.range)
        return;
    const char *check =
        format(" & VGCL_HOISTED_CHECK(%s, &(%s), %#x)%s", place.range, place.text,
               forbidding(node_uses(code)), hoisted_row_checks(hoisting->scope, code));
    bool is_new = !strstr(hoisting->checks->str, check);
    if (is_new && hoisting->checks->len > LONGEST_CHECKS)
        return;
    g_ptr_array_add(hoisting->places, code);
    g_string_append(hoisting->checks, is_new ? check : "");
}

const char *hoisting_emit(const struct hoisting *hoisting, struct node *code)
{
    FOR_EACH(struct node, place, hoisting->places)
        place->hoisted_checks++;
    const char *text = emit_children(hoisting->scope, code);
    FOR_EACH(struct node, place, hoisting->places)
        place->hoisted_checks--;
    return text;
}

bool is_at_fixed_offset(const struct hoisting *hoisting, struct node *place)
{
    bool is_subscript = place->form == FORM_SUBSCRIPT;
    int64_t index = 0;

    if ((!node_is_indirection(place) && place->form != FORM_DOT) ||
        (is_subscript && !hoisting_constant(hoisting, subscript_index(place), &index)))
        return false;
    struct node *base = stripped(is_subscript ? subscript_base(place) : child(place, 0));
    if (base->shape == SHAPE_POINTER)
        return hoisting_is_steady(hoisting, base->declaration);
    if (base->shape == SHAPE_ARRAY &&
        !(is_subscript && index >= 0 && index < clang_getArraySize(base->type)))
        return false;
    return is_at_fixed_offset(hoisting, base);
}
