/* SPDX-License-Identifier: MIT */
#include "rewriter/foresight.h"

#include <string.h>

#define LONGEST_CHECKS 16384

static void find_changes(struct foresight *foresight, struct node *node)
{
    if (node->kind == CXCursor_VarDecl)
        g_hash_table_add(foresight->changed, node);
    else
        foresight->declares_types |= clang_isDeclaration(node->kind) != 0;
    if (node->form == FORM_ASSIGNMENT || node->form == FORM_UPDATE)
        g_hash_table_add(foresight->changed, whole_vector(child(node, 0))->declaration);
    FOR_EACH(struct node, each, node->children)
        find_changes(foresight, each);
}

struct foresight foresight_new(struct scope *scope, struct node *code)
{
    struct foresight foresight = {scope, g_hash_table_new(NULL, NULL), g_ptr_array_new(),
                                  g_string_new(NULL), false};

    find_changes(&foresight, code);
    return foresight;
}

bool foresight_is_steady(const struct foresight *foresight, const struct node *variable)
{
    return variable && variable->is_automatic && !variable->is_address_taken &&
           !g_hash_table_contains(foresight->changed, variable);
}

static bool mentions_changed(const struct foresight *foresight, const struct node *node)
{
    FOR_EACH(const struct node, each, node->children)
        if (mentions_changed(foresight, each))
            return true;
    return node->declaration && g_hash_table_contains(foresight->changed, node->declaration);
}

bool foresight_constant(const struct foresight *foresight, const struct node *node, int64_t *value)
{
    return !mentions_changed(foresight, node) && node_constant(node, value);
}

void foresight_add(struct foresight *foresight, struct node *code, place_test *is_known)
{
    if (code->form == FORM_UNEVALUATED || foresight->declares_types)
        return;
    FOR_EACH(struct node, each, code->children)
        foresight_add(foresight, each, is_known);
    if ((!node_is_indirection(code) && code->form != FORM_DOT) || code->foresights ||
        !node_uses(code) || !is_known(foresight, code))
        return;
    struct value place = emit_place(foresight->scope, code, true);
    if (place.is_proven || !place.range)
        return;
    const char *check = format(" & VGCL_FORESEE(%s, &(%s), %#x)", place.range, place.text,
                               forbidding(node_uses(code)));
    bool is_new = !strstr(foresight->checks->str, check);
    if (is_new && foresight->checks->len > LONGEST_CHECKS)
        return;
    g_ptr_array_add(foresight->places, code);
    g_string_append(foresight->checks, is_new ? check : "");
}

const char *foresight_emit(const struct foresight *foresight, struct node *code)
{
    FOR_EACH(struct node, place, foresight->places)
        place->foresights++;
    const char *text = emit_children(foresight->scope, code);
    FOR_EACH(struct node, place, foresight->places)
        place->foresights--;
    return text;
}

bool is_at_fixed_offset(const struct foresight *foresight, struct node *place)
{
    bool is_subscript = place->form == FORM_SUBSCRIPT;
    int64_t index = 0;

    if ((!node_is_indirection(place) && place->form != FORM_DOT) ||
        (is_subscript && !foresight_constant(foresight, subscript_index(place), &index)))
        return false;
    struct node *base = stripped(is_subscript ? subscript_base(place) : child(place, 0));
    if (base->shape == SHAPE_POINTER)
        return foresight_is_steady(foresight, base->declaration);
    if (base->shape == SHAPE_ARRAY &&
        !(is_subscript && index >= 0 && index < clang_getArraySize(base->type)))
        return false;
    return is_at_fixed_offset(foresight, base);
}
