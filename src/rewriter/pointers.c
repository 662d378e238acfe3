/* SPDX-License-Identifier: MIT */
/* Follows each pointer from the memory that it came from, through expressions and variables. */
#include "rewriter/barriers.h"
#include "rewriter/rows.h"
#include "rewriter/shadows.h"

#include <string.h>

const char *range_variable(const struct node *declaration)
{
    if (!declaration || !has_range(declaration) || !declaration->is_automatic ||
        declaration->is_address_taken ||
        (declaration->shape == SHAPE_SAMPLER && declaration->kind != CXCursor_ParmDecl))
        return NULL;
    return format("vgcl_of_%u", declaration->end);
}

const char *range_of_variable(const struct scope *scope, const struct node *declaration)
{
    const char *name = node_name(declaration);

    if (clang_Type_getSizeOf(declaration->type) == CXTypeLayoutError_Incomplete &&
        declaration->kind != CXCursor_ParmDecl)
        return NULL;
    const char *range = format("VGCL_OBJECT(%s, %u)", name, program_array(scope->program, name));
    unsigned space =
        declaration->is_automatic ? SPACE_PRIVATE : clang_getAddressSpace(declaration->type);
    if (space == SPACE_LOCAL)
        return format("VGCL_LOCAL(%s, %u)", range, declaration->local_offset);
    return space == SPACE_GLOBAL ? format("VGCL_STATIC(%s)", range) : range;
}

const char *range_of(const struct scope *scope, const struct value *value)
{
    if (value->is_null)
        return NULL_RANGE;
    scope->function->looks_up |= !value->range;
    return value->range ? value->range : "VGCL_UNKNOWN";
}

static const char *range_of_literal(const struct scope *scope, const char *pointer,
                                    const char *name)
{
    return format("VGCL_ARRAY(%s, sizeof *%s, %u)", pointer, pointer,
                  program_array(scope->program, name));
}

/* Returns an expression that stores `text` in `name`, runs the statement, and yields `name`. */
static const char *followed_by(struct scope *scope, struct node *node, const char *text,
                               const char *name, const char *statement)
{
    return format(OPEN "%s %s = (%s); %s; %s" CLOSE, value_type(scope, node), name, text, statement,
                  name);
}

const char *keeping_range(struct scope *scope, struct node *node, const struct value *value,
                          const char *target)
{
    if (value->is_null || g_strcmp0(value->range, target) == 0)
        return value->text;
    return followed_by(scope, node, value->text, new_name(scope),
                       format("%s = %s", target, range_of(scope, value)));
}

static const char *escape(struct scope *scope, struct node *node, const struct value *value)
{
    const char *name = new_name(scope);
    enum shape shape = stripped(node)->shape;

    if ((shape != SHAPE_POINTER && shape != SHAPE_ARRAY) || value->is_null)
        return value->text;
    flow_use(value->flow, ANY_USES);
    return followed_by(scope, node, value->text, name,
                       format("vgcl_escape(vgcl, %s, VGCL_WHERE(%s))",
                              value->range ? value->range : "VGCL_UNKNOWN", name));
}

/*
 * Recovers the range of a pointer that is loaded from private memory. Other memory may hold
 * pointers that this work-item did not store.
 */
static struct value recall(struct scope *scope, struct node *node, struct value value)
{
    unsigned space = clang_getAddressSpace(node->type);

    if (node->shape != SHAPE_POINTER || value.range ||
        (space >= SPACE_GLOBAL && space <= SPACE_CONSTANT))
        return value;
    const char *name = new_name(scope);
    scope->function->looks_up = true;
    value.range = new_range(scope);
    value.text = followed_by(scope, node, value.text, name,
                             format("vgcl_recall(vgcl, &%s, VGCL_WHERE(%s))", value.range, name));
    return value;
}

const char *emit_escaping(struct scope *scope, struct node *node)
{
    struct value value = emit_value(scope, node);

    return node->shape == SHAPE_POINTER ? escape(scope, node, &value) : value.text;
}

/* ---- Places */

static enum CXVisitorResult note_field(CXCursor field, CXClientData last)
{
    *(CXCursor *)last = field;
    return CXVisit_Continue;
}

/*
 * Returns an expression for the bytes that may be accessed through a member array at `address`, or
 * NULL to keep the enclosing range. A union's arrays overlap on purpose, so each gets the whole
 * union. A last member of at most one element is taken for a flexible array.
 */
static const char *room_of_member(const struct node *member, const char *address)
{
    CXCursor field = clang_getCursorReferenced(member->cursor);
    CXCursor record = clang_getCursorSemanticParent(field);
    CXCursor last = clang_getNullCursor();

    if (member->form != FORM_DOT && member->form != FORM_ARROW)
        return NULL;
    bool is_union = clang_getCursorKind(record) == CXCursor_UnionDecl;
    clang_Type_visitFields(clang_getCursorType(record), note_field, &last);
    if (clang_getArraySize(member->type) <= (is_union || clang_equalCursors(field, last)))
        return NULL;
    return is_union ? format("%lld", clang_Type_getSizeOf(clang_getCursorType(record)))
                    : format("sizeof *%s", address);
}

/*
 * Emits an array that decays to a pointer. With `is_accessed`, the caller promises to access only
 * an element that surely exists.
 */
static struct value decay(struct scope *scope, struct node *array, bool is_accessed)
{
    struct value place = emit_place(scope, array, is_accessed);
    struct node *inner = stripped(array);
    bool is_literal = inner->form == FORM_LITERAL_OBJECT;
    const char *name = new_name(scope);
    const char *room = is_accessed ? NULL : room_of_member(inner, name);

    if (is_accessed || (!is_literal && !room))
        return place;
    const char *range = new_range(scope);
    const char *label = is_literal ? "a literal" : node_name(inner);
    const char *made =
        !place.range && place.is_proven
            ? range_of_literal(scope, name, label)
            : format("vgcl_narrow(%s, VGCL_WHERE(%s), %s, %u)", range_of(scope, &place), name, room,
                     program_array(scope->program, label));

    place.text = format(OPEN "%s %s = &(%s); %s = %s; &(*%s)[0]" CLOSE, address_type(scope, array),
                        name, place.text, range, made, name);
    place.range = range;
    return place;
}

static struct value emit_subscript(struct scope *scope, struct node *node, bool is_accessed)
{
    struct node *base = subscript_base(node);
    struct node *index = subscript_index(node);
    struct node *array = stripped(base)->shape == SHAPE_ARRAY ? stripped(base) : NULL;
    struct interval at = array ? interval_of(index) : (struct interval){0};
    bool exists = at.is_known && at.high < clang_getArraySize(array->type);
    /* An array in a temporary, such as a call's result, has no address that outlasts its check. */
    bool is_in_result = array && !node_is_place(array);
    bool checks_index = is_in_result || needs_row_check(node);
    exists |= checks_index;
    struct value place = array ? decay(scope, array, is_in_result || (is_accessed && exists))
                               : emit_value(scope, base);
    const char *base_text = array ? with_part(scope, base, array, place.text) : place.text;
    const char *index_text =
        checks_index ? emit_index(scope, node, array) : emit_value(scope, index).text;
    struct splice splice = splice_begin(scope, node);

    FOR_EACH(const struct node, each, node->children)
        splice_replace(&splice, each, each == base ? base_text : index_text);
    place.text = splice_end(&splice, node);
    place.is_proven &= exists;
    return place;
}

struct value emit_place(struct scope *scope, struct node *node, bool is_accessed)
{
    struct node *operand = child(node, 0);
    struct value place;

    node->is_covered = true;
    if (node->form == FORM_SUBSCRIPT)
        return emit_subscript(scope, node, is_accessed);
    if (node->declaration)
        return (struct value){.text = text_of(scope, node),
                              .range = range_of_variable(scope, node->declaration),
                              .is_proven = true};
    if (node->form == FORM_LITERAL_OBJECT)
        return (struct value){.text = emit_children(scope, node), .is_proven = true};
    if (node_is_indirection(node)) {
        place = emit_value(scope, operand);
        place.is_proven = false;
    } else if (node->form == FORM_DOT || node->form == FORM_TRANSPARENT) {
        place = emit_place(scope, operand, is_accessed);
    } else {
        return (struct value){.text = emit_value(scope, node).text, .is_proven = true};
    }
    place.text = with_part(scope, node, operand, place.text);
    return place;
}

static struct value emit_address(struct scope *scope, struct node *node)
{
    struct node *operand = child(node, 0);
    struct value place = emit_place(scope, operand, false);

    place.text = with_part(scope, node, operand, place.text);
    if (place.is_proven && !place.range) {
        const char *name = new_name(scope);
        place.range = new_range(scope);
        place.text =
            followed_by(scope, node, place.text, name,
                        format("%s = %s", place.range, range_of_literal(scope, name, "a literal")));
    }
    place.is_proven = false;
    return place;
}

/* ---- Values */

static struct value emit_name(struct scope *scope, struct node *node)
{
    const struct node *declaration = node->declaration;
    struct value value = {.text = text_of(scope, node), .range = range_variable(declaration)};

    if (declaration && value.range)
        value.flow = declaration->flow;
    else if (node->shape == SHAPE_SAMPLER && declaration && declaration->initialiser)
        value.range = emit_value(scope, declaration->initialiser).range;
    return value;
}

/* An integer keeps the range of the pointer that it was cast from, in case it is cast back. */
static struct value emit_conversion(struct scope *scope, struct node *node)
{
    struct node *operand = last_child(node);
    struct value value = emit_value(scope, operand);
    int64_t number = 0;

    if (node->shape == SHAPE_SAMPLER && operand->shape == SHAPE_INTEGER)
        value.range = format("VGCL_SAMPLER(%s)", plain(scope, operand));
    if (node->shape == SHAPE_POINTER && node_constant(operand, &number))
        value.is_null = number == 0;
    if (node->form == FORM_CAST && node->shape == SHAPE_INTEGER)
        value.text = escape(scope, operand, &value);
    value.is_null &= node->shape == SHAPE_POINTER;
    value.is_proven = false;
    value.text = with_part(scope, node, operand, value.text);
    return value;
}

/* Whether an integer operation on an address, its left operand, gives an address, not an offset. */
static bool keeps_address(const struct node *node)
{
    struct node *right = stripped(child(node, 1));
    int64_t number = 0;
    bool is_constant = node_constant(child(node, 1), &number);

    if (strcmp(node->operator, "&") == 0)
        return is_constant ? number < 0 : strcmp(right->operator, "~") == 0;
    if (strcmp(node->operator, "-") == 0)
        return is_constant || clang_Type_getSizeOf(right->type) < clang_Type_getSizeOf(node->type);
    return strcmp(node->operator, "+") == 0 || strcmp(node->operator, "|") == 0;
}

static struct value emit_binary(struct scope *scope, struct node *node)
{
    struct value left = emit_value(scope, child(node, 0));
    struct value right = emit_value(scope, child(node, 1));
    struct value value = {0};
    bool is_sum = strcmp(node->operator, "+") == 0;

    if (node->shape == SHAPE_POINTER && *node->operator!= ',')
        value = child(node, 0)->shape == SHAPE_POINTER ? left : right;
    else if (*node->operator== ',' ||(is_sum && !left.range))
        value = right;
    else if (!right.range && keeps_address(node))
        value = left;
    if (value.is_null)
        value = (struct value){.range = NULL_RANGE};
    value.text = with_operands(scope, node, left.text, right.text);
    return value;
}

static struct value emit_selection(struct scope *scope, struct node *node)
{
    struct value value = {.range = new_range(scope), .flow = flow_new(scope->program)};
    struct splice splice = splice_begin(scope, node);

    splice_replace(&splice, child(node, 0), emit_value(scope, child(node, 0)).text);
    for (unsigned i = 1; i <= 2; i++) {
        struct value arm = emit_value(scope, child(node, i));
        flow_add_source(value.flow, arm.flow);
        splice_replace(&splice, child(node, i),
                       keeping_range(scope, child(node, i), &arm, value.range));
    }
    value.text =
        format(" __extension__ (%s = " NULL_RANGE ", %s)", value.range, splice_end(&splice, node));
    return value;
}

static struct value emit_change(struct scope *scope, struct node *node)
{
    const struct node *variable = stripped(child(node, 0))->declaration;
    struct value value = {.range = range_variable(variable)};

    if (!value.range && node->form == FORM_UPDATE && node->shape == SHAPE_POINTER)
        return (struct value){.text = format(" __extension__ (vgcl_forget_stored(vgcl), %s)",
                                             emit_store(scope, node).text)};
    if (!value.range)
        return emit_store(scope, node);
    value.flow = variable->flow;
    if (node->form == FORM_UPDATE) {
        value.text = emit_children(scope, node);
        return value;
    }
    struct value right = emit_value(scope, child(node, 1));
    flow_add_source(value.flow, right.flow);
    value.text = with_part(scope, node, child(node, 1),
                           keeping_range(scope, child(node, 1), &right, value.range));
    if (right.is_null)
        value.text = format(" __extension__ (%s = " NULL_RANGE ", %s)", value.range, value.text);
    return value;
}

static struct value emit_expression(struct scope *scope, struct node *node)
{
    if (node->shape == SHAPE_ARRAY && node->kind != CXCursor_InitListExpr) {
        struct value value = decay(scope, node, false);
        value.is_proven = false;
        return value;
    }
    switch (node->form) {
    case FORM_NAME:
        if (node->declaration &&
            (node->declaration->is_automatic ? node->declaration->has_origin : is_shadowed(node)))
            return emit_read(scope, node);
        return node->declaration ? recall(scope, node, emit_name(scope, node))
                                 : emit_name(scope, node);
    case FORM_TRANSPARENT:
    case FORM_CAST:
        return emit_conversion(scope, node);
    case FORM_SUBSCRIPT:
    case FORM_DEREFERENCE:
    case FORM_ARROW:
    case FORM_DOT:
        return recall(scope, node, emit_read(scope, node));
    case FORM_COMPONENT:
        return emit_component(scope, node);
    case FORM_ADDRESS:
        return emit_address(scope, node);
    case FORM_ASSIGNMENT:
    case FORM_UPDATE:
        return emit_change(scope, node);
    case FORM_BINARY:
        return emit_binary(scope, node);
    case FORM_CALL:
        return emit_call(scope, node);
    case FORM_UNEVALUATED:
        return (struct value){.text = plain(scope, node)};
    default:
        if (node->form == FORM_CONDITIONAL && node->shape == SHAPE_POINTER)
            return emit_selection(scope, node);
        return (struct value){.text = emit_children(scope, node)};
    }
}

struct value emit_value(struct scope *scope, struct node *node)
{
    struct value value = emit_expression(scope, node);

    value.text = with_branch(scope, node, value.text);
    return value;
}
