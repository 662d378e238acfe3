/* SPDX-License-Identifier: MIT */
/*
 * Tracks unwritten members of structures. Reading a whole structure is no fault if any of it is
 * written. If the structure is copied to a private variable, the fault is a later read of an
 * unwritten member. If a structure with such a member goes anywhere that cannot be tracked, the
 * check reports a miss.
 */
#include "rewriter/shadows.h"

/* Returns the variable that `source` initialises or is assigned to as a whole, or NULL. */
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

/* An array member is accessed through a pointer, which an origin cannot track. */
static void unmark_indexed(struct node *node)
{
    struct node *variable =
        node->form == FORM_DOT && node->shape == SHAPE_ARRAY ? root_variable(node) : NULL;

    if (variable)
        variable->has_origin = false;
    FOR_EACH(struct node, each, node->children)
        unmark_indexed(each);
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
    unmark_indexed(body);
    declare_marked(scope, body);
}

struct member_walk {
    long long whole; /* the size of the structure that has an origin */
    long long offset;
    uint64_t runs;
};

static void add_runs(struct member_walk *walk, CXType type);

static enum CXVisitorResult add_field(CXCursor field, void *data)
{
    struct member_walk *walk = data;
    long long start = walk->offset;

    walk->offset += MAX(clang_Cursor_getOffsetOfField(field), 0) / 8;
    add_runs(walk, clang_getCursorType(field));
    walk->offset = start;
    return CXVisit_Continue;
}

/*
 * Adds the bits of vgcl_origin.unwritten that cover members rather than padding. Unions are left
 * out, as a union may rightly be written only in part.
 */
static void add_runs(struct member_walk *walk, CXType type)
{
    long long run = (walk->whole + 63) / 64;
    long long start = walk->offset;

    type = clang_getCanonicalType(type);
    if (type.kind == CXType_Record) {
        if (clang_getTypeDeclaration(type).kind != CXCursor_UnionDecl)
            clang_Type_visitFields(type, add_field, walk);
    } else if (type.kind == CXType_ConstantArray) {
        long long step = clang_Type_getSizeOf(clang_getElementType(type));
        for (long long i = 0; step > 0 && i < clang_getNumElements(type); i += MAX(run / step, 1)) {
            walk->offset = start + i * step;
            add_runs(walk, clang_getElementType(type));
        }
        walk->offset = start;
    } else {
        for (long long at = start / run; at * run < start + used_size(type) && at < 64; at++)
            walk->runs |= UINT64_C(1) << at;
    }
}

/*
 * Returns a statement that reports a miss if the structure `node` has unwritten members, for when
 * it is copied to where no origin tracks it. `walk` gives its offset within the origin.
 */
static const char *lose_origin(struct scope *scope, const struct node *node, const char *origin,
                               struct member_walk walk)
{
    if (walk.whole > 0)
        add_runs(&walk, node->type);
    return format("VGCL_LOSE_ORIGIN(%s, %#" G_GINT64_MODIFIER "xUL, %u) ", origin, walk.runs,
                  site_at(scope, node, (struct rewrite_site){0}));
}

const char *keep_origin(struct scope *scope, const struct node *source, const char *at)
{
    if (source->shape != SHAPE_RECORD)
        return "";
    const char *kept = origin_variable(receiver_of(source));
    const char *name = kept ? kept : new_name(scope);
    long long size = clang_Type_getSizeOf(source->type);
    const char *text = format("VGCL_KEEP_ORIGIN(%s, %s, %lld) ", name, at, size);

    return kept ? text
                : format("VGCL_ORIGIN(%s) %s%s", name, text,
                         lose_origin(scope, source, name, (struct member_walk){.whole = size}));
}

/* Returns the variable that has the place as a member, at *offset, or NULL if it has no origin. */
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

    if (!variable || place->shape == SHAPE_ARRAY)
        return NULL;
    if (place->shape == SHAPE_RECORD)
        return lose_origin(scope, place, origin_variable(variable),
                           (struct member_walk){clang_Type_getSizeOf(variable->type), offset, 0});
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

/* Returns the variable that a statement assigns whole to the target, if it has an origin. */
static const struct node *find_carried(const struct node *target)
{
    while (target->parent->form == FORM_TRANSPARENT)
        target = target->parent;
    const struct node *store = target->parent;
    const struct node *variable = store->form == FORM_ASSIGNMENT && node_is_whole_statement(store)
                                      ? stripped(child(store, 1))->declaration
                                      : NULL;
    return origin_variable(variable) ? variable : NULL;
}

const char *carry_origin(const struct node *target, const char *at)
{
    const struct node *variable = find_carried(target);

    return variable ? format("VGCL_CARRY_ORIGIN(%s, %s, %lld) ", at, origin_variable(variable),
                             clang_Type_getSizeOf(variable->type))
                    : "";
}

const char *copy_origin(struct scope *scope, struct node *target, struct node *source)
{
    const char *use =
        is_shadowed(target) && find_carried(target) ? NULL : use_member(scope, source);

    return use ? use : "";
}

const char *with_member_read(struct scope *scope, struct node *place, const char *text)
{
    const char *use = use_member(scope, place);

    return use ? format(OPEN "%s%s" CLOSE, use, text) : text;
}

const char *set_member(const struct scope *scope, struct node *store)
{
    struct node *place = whole_vector(child(store, 0));
    long long offset = 0;
    const struct node *variable = find_member(place, &offset);
    long long size = clang_Type_getSizeOf(place->type);

    if (!variable || size <= 0 ||
        (place->declaration && is_copied_structure(stripped(child(store, 1)))))
        return "";
    g_autoptr(GString) text = g_string_new(NULL);
    struct lanes lanes = lanes_of(scope, place);

    size = lanes.count ? clang_Type_getSizeOf(clang_getElementType(place->type)) : size;
    for (unsigned i = 0; i < MAX(lanes.count, 1); i++)
        g_string_append_printf(text, "VGCL_SET_MEMBER(%s, %lld, %lld, %lld) ",
                               origin_variable(variable), offset + lanes.index[i] * size, size,
                               clang_Type_getSizeOf(variable->type));
    return format("%s", text->str);
}

const char *with_member_store(struct scope *scope, struct node *store, const char *text)
{
    const char *set = set_member(scope, store);

    if (!*set)
        return text;
    const char *use =
        store->form == FORM_UPDATE ? use_member(scope, whole_vector(child(store, 0))) : NULL;
    const char *result = new_name(scope);
    return format(OPEN "%s%s %s = (%s); %s%s" CLOSE, use ? use : "", value_type(scope, store),
                  result, text, set, result);
}
