/* SPDX-License-Identifier: MIT */
/*
 * Reading a whole structure is no fault while any of it is written. If it goes to a private
 * variable, the fault is a later read of a member that was not.
 */
#include "rewriter/shadows.h"

/* The variable that the place is assigned to as a whole, or initialises; or NULL. */
static struct node *receiver_of(const struct node *source)
{
    while (source->parent->form == FORM_TRANSPARENT)
        source = source->parent;
    struct node *user = source->parent;
    if (user->form == FORM_ASSIGNMENT && child(user, 1) == source)
        return stripped(child(user, 0))->declaration;
    return user->initialiser == source ? user : NULL;
}

static bool is_copied_structure(struct node *node)
{
    return node->shape == SHAPE_RECORD && node->form != FORM_TRANSPARENT && is_shadowed(node);
}

static const char *origin_variable(const struct node *variable)
{
    return variable && variable->has_origin ? format("vgcl_from_%u", variable->end) : NULL;
}

static void mark_receivers(struct node *node)
{
    struct node *variable = is_copied_structure(node) ? receiver_of(node) : NULL;

    if (variable && variable->kind == CXCursor_VarDecl && variable->is_automatic &&
        !variable->is_address_taken &&
        (!variable->initialiser || is_copied_structure(stripped(variable->initialiser))))
        variable->has_origin = true;
    FOR_EACH(struct node, each, node->children)
        mark_receivers(each);
}

static void declare_marked(const struct scope *scope, const struct node *node)
{
    if (origin_variable(node))
        g_string_append_printf(scope->ranges, "VGCL_ORIGIN(%s) ", origin_variable(node));
    FOR_EACH(const struct node, each, node->children)
        declare_marked(scope, each);
}

void declare_origins(struct scope *scope, struct node *body)
{
    mark_receivers(body);
    declare_marked(scope, body);
}

const char *keep_origin(const struct node *source, const char *at)
{
    const char *name = source->shape == SHAPE_RECORD ? origin_variable(receiver_of(source)) : NULL;

    return name ? format("VGCL_KEEP_ORIGIN(%s, %s, %lld) ", name, at,
                         clang_Type_getSizeOf(source->type))
                : "";
}

/* The variable that has an origin and the place as a member, or NULL. */
static const struct node *find_member(struct node *place, long long *offset)
{
    for (*offset = 0; place->form == FORM_DOT; place = stripped(child(place, 0))) {
        long long bits = clang_Cursor_getOffsetOfField(clang_getCursorReferenced(place->cursor));
        if (bits < 0)
            return NULL;
        *offset += bits / 8;
    }
    return origin_variable(place->declaration) ? place->declaration : NULL;
}

static const char *use_member(struct scope *scope, struct node *place)
{
    long long offset = 0;
    const struct node *variable = find_member(place, &offset);

    if (!variable || place->shape == SHAPE_RECORD || place->shape == SHAPE_ARRAY)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    struct lanes lanes = lanes_of(scope, place);
    long long whole = clang_Type_getSizeOf(variable->type);
    long long size = lanes.count ? clang_Type_getSizeOf(clang_getElementType(place->type))
                                 : used_size(place->type);
    unsigned site = site_at(
        scope, place, (struct rewrite_site){.element = (uint32_t)whole, .uses = REWRITE_READS});

    for (unsigned i = 0; i < MAX(lanes.count, 1); i++)
        g_string_append_printf(text, "VGCL_USE_MEMBER(%s, %lld, %lld, %lld, %u) ",
                               origin_variable(variable), offset + lanes.index[i] * size, size,
                               whole, site);
    return format("%s", text->str);
}

const char *with_member_read(struct scope *scope, struct node *place, const char *text)
{
    const char *use = use_member(scope, place);

    return use ? format(OPEN "%s%s" CLOSE, use, text) : text;
}

const char *set_member(struct node *store)
{
    struct node *place = whole_vector(child(store, 0));
    long long offset = 0;
    const struct node *variable = find_member(place, &offset);
    long long size = clang_Type_getSizeOf(place->type);

    if (!variable || size <= 0 ||
        (place->declaration && is_copied_structure(stripped(child(store, 1)))))
        return "";
    return format("VGCL_SET_MEMBER(%s, %lld, %lld, %lld) ", origin_variable(variable), offset, size,
                  clang_Type_getSizeOf(variable->type));
}

const char *with_member_store(struct scope *scope, struct node *store, const char *text)
{
    const char *set = set_member(store);

    if (!*set)
        return text;
    const char *use =
        store->form == FORM_UPDATE ? use_member(scope, whole_vector(child(store, 0))) : NULL;
    const char *result = new_name(scope);
    return format(OPEN "%s%s %s = (%s); %s%s" CLOSE, use ? use : "", value_type(scope, store),
                  result, text, set, result);
}
