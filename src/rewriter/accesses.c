/* SPDX-License-Identifier: MIT */
/* Wraps reads and writes, so that one that is out of range is recorded and not made. */
#include "rewriter/emit.h"

#include <string.h>

unsigned forbidding(unsigned uses)
{
    return (uses & REWRITE_READS ? REGION_NO_READ : 0U) |
           (uses & REWRITE_WRITES ? REGION_NO_WRITE : 0U);
}

const char *emit_check(const struct scope *scope, const struct node *node, struct check check)
{
    long long element = clang_Type_getSizeOf(check.element);
    struct rewrite_site site = {.element = element > 0 ? (uint32_t)element : 0, .uses = check.uses};

    flow_use(check.origin->flow, check.uses);
    return format("VGCL_CHECK(%s, %s, %s, %s, %#x, %u)", range_of(scope, check.origin),
                  check.pointer, check.size, check.alignment, forbidding(check.uses),
                  site_at(scope, node, site));
}

/* A member of a packed structure is less aligned than its type, which its address must not forget.
 */
static bool is_packed(struct node *place, long long alignment)
{
    struct node *base = child(place, 0);

    if (place->form == FORM_SUBSCRIPT)
        base = subscript_base(place);
    if (!base || place->form == FORM_LITERAL_OBJECT)
        return false;
    if (place->form != FORM_DOT && place->form != FORM_ARROW)
        return stripped(base)->shape == SHAPE_ARRAY && is_packed(stripped(base), alignment);
    CXCursor field = clang_getCursorReferenced(place->cursor);
    if (clang_getCursorKind(field) != CXCursor_FieldDecl)
        return false;
    return clang_Type_getAlignOf(clang_getCursorType(clang_getCursorSemanticParent(field))) <
               alignment ||
           clang_Cursor_getOffsetOfField(field) / 8 % alignment != 0 ||
           (place->form == FORM_DOT && is_packed(stripped(base), alignment));
}

/* That of which the place is a member, and which an index therefore counts. */
static CXType element_of(struct node *place)
{
    while (place->form == FORM_DOT)
        place = stripped(child(place, 0));
    return place->form == FORM_ARROW ? node_pointee(child(place, 0)) : place->type;
}

/* A place whose address is about to be checked. */
struct access {
    const char *declaration; /* of `pointer` */
    const char *pointer;
    const char *condition;
};

static struct access begin_access(struct scope *scope, struct node *node, const struct value *place,
                                  unsigned uses)
{
    const char *pointer = new_name(scope);
    const char *type = address_type(scope, node);
    const char *packing = "";

    if (is_packed(node, MAX(clang_Type_getAlignOf(node->type), 1))) {
        const char *name = new_name(scope);
        packing = format("typedef __typeof__(%s) %s __attribute__((aligned(1))); ",
                         plain(scope, node), name);
        type = format("%s *", name);
    }
    return (struct access){
        format("%s%s %s = &(%s); ", packing, type, pointer, place->text), pointer,
        emit_check(scope, node,
                   (struct check){place, pointer, format("sizeof *%s", pointer),
                                  format("__alignof__(*%s)", pointer), uses, element_of(node)})};
}

struct value emit_read(struct scope *scope, struct node *node)
{
    struct value place = emit_place(scope, node, true);

    if (place.is_proven || node->foresights || node->shape == SHAPE_VOID)
        return (struct value){.text = place.text};
    struct access access = begin_access(scope, node, &place, REWRITE_READS);
    return (struct value){
        .text = format(OPEN "%s%s" CLOSE, access.declaration,
                       or_zero(scope, node, access.condition, format("*%s", access.pointer)))};
}

/* The target with this text in place of its memory. The indices of components are written once. */
static const char *emit_target(struct scope *scope, struct node *target, const struct node *memory,
                               const char *text, GString *declarations)
{
    if (target == memory)
        return text;
    struct splice splice = splice_begin(scope, target);
    struct node *index = child(target, 1);

    splice_replace(&splice, child(target, 0),
                   emit_target(scope, child(target, 0), memory, text, declarations));
    if (index && declarations) {
        const char *name = new_name(scope);
        g_string_append_printf(declarations, "int %s = %s; ", name, emit_value(scope, index).text);
        splice_replace(&splice, index, name);
    } else if (index) {
        splice_replace(&splice, index, emit_value(scope, index).text);
    }
    return splice_end(&splice, target);
}

static const char *with_operands(const struct scope *scope, const struct node *node,
                                 const char *left, const char *right)
{
    struct splice splice = splice_begin(scope, node);

    splice_replace(&splice, child(node, 0), left);
    if (right)
        splice_replace(&splice, child(node, 1), right);
    return splice_end(&splice, node);
}

static bool may_write(const struct node *node)
{
    return node->form == FORM_CALL || node->form == FORM_ASSIGNMENT || node->form == FORM_UPDATE;
}

/*
 * Clang evaluates the right side first. But a product has to stay in the same expression as the sum
 * that it is added to, or the two would no longer be fused, and the result would change.
 */
static bool goes_first(struct node *right)
{
    return node_contains(right, may_write) &&
           !(right->shape != SHAPE_INTEGER && strcmp(stripped(right)->operator, "*") == 0);
}

static const char *checked_store(struct scope *scope, struct node *node, struct node *memory,
                                 const struct value *place, const char *right)
{
    bool updates = node->form == FORM_UPDATE;
    struct access access =
        begin_access(scope, memory, place, REWRITE_WRITES | (updates ? REWRITE_READS : 0));
    g_autoptr(GString) before = g_string_new(access.declaration);
    const char *target =
        emit_target(scope, child(node, 0), memory, format("(*%s)", access.pointer), before);
    const char *type = value_type(scope, child(node, 0));
    const char *stored = new_name(scope);

    if (!updates)
        return format(OPEN "%s %s = (%s); %sif (%s) %s = %s; %s" CLOSE, type, stored, right,
                      before->str, access.condition, target, stored, stored);
    const char *allowed = new_name(scope);
    const char *result = new_name(scope);
    if (right && goes_first(child(node, 1))) {
        const char *name = new_name(scope);
        g_string_prepend(before,
                         format("%s %s = (%s); ", value_type(scope, child(node, 1)), name, right));
        right = name;
    }
    return format(OPEN "%sbool %s = %s; %s %s = %s; %s %s = (%s); if (%s) %s = %s; %s" CLOSE,
                  before->str, allowed, access.condition, type, stored,
                  or_zero(scope, child(node, 0), allowed, target), type, result,
                  with_operands(scope, node, stored, right), allowed, target, stored, result);
}

struct value emit_store(struct scope *scope, struct node *node)
{
    struct node *memory = whole_vector(child(node, 0));
    struct value place = emit_place(scope, memory, true);
    const char *right = child(node, 1) ? emit_escaping(scope, child(node, 1)) : NULL;

    if (!place.is_proven && !memory->foresights)
        return (struct value){.text = checked_store(scope, node, memory, &place, right)};
    return (struct value){
        .text = with_operands(scope, node,
                              emit_target(scope, child(node, 0), memory, place.text, NULL), right)};
}
