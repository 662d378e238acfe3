/* SPDX-License-Identifier: MIT */
/* Instruments reads and writes, so that an access that is out of range is recorded and skipped. */
#include "rewriter/shadows.h"

#include "rewriter/rows.h"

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

static bool is_less_aligned(struct node *place, long long alignment)
{
    struct node *base = child(place, 0);

    if (place->form == FORM_SUBSCRIPT)
        base = subscript_base(place);
    if (!base || place->form == FORM_LITERAL_OBJECT)
        return false;
    if (place->form != FORM_DOT && place->form != FORM_ARROW)
        return stripped(base)->shape == SHAPE_ARRAY && is_less_aligned(stripped(base), alignment);
    CXCursor field = clang_getCursorReferenced(place->cursor);
    if (clang_getCursorKind(field) != CXCursor_FieldDecl)
        return false;
    return clang_Type_getAlignOf(clang_getCursorType(clang_getCursorSemanticParent(field))) <
               alignment ||
           clang_Cursor_getOffsetOfField(field) / 8 % alignment != 0 ||
           (place->form == FORM_DOT && is_less_aligned(stripped(base), alignment));
}

bool is_packed(struct node *place)
{
    return is_less_aligned(place, MAX(clang_Type_getAlignOf(place->type), 1));
}

/* Returns the type in whose units a report gives the index: for a member, its whole structure. */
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
    struct touch touch;
    bool is_shadowed;
};

static bool needs_check(const struct node *node, const struct value *place)
{
    return !place->is_proven && !node->hoisted_checks && node->shape != SHAPE_VOID;
}

static struct access begin_access(struct scope *scope, struct node *node, const struct value *place,
                                  unsigned uses)
{
    const char *pointer = new_name(scope);
    const char *type = address_type(scope, node);
    const char *packing = "";
    struct check check = {
        place, pointer,         format("sizeof *%s", pointer), format("__alignof__(*%s)", pointer),
        uses,  element_of(node)};

    /* The pointer's type must keep the packed member's low alignment. */
    if (is_packed(node)) {
        const char *name = new_name(scope);
        packing = format("typedef __typeof__(%s) %s __attribute__((aligned(1))); ",
                         plain(scope, node), name);
        type = format("%s *", name);
    }
    return (struct access){format("%s%s %s = &(%s); ", packing, type, pointer, place->text),
                           pointer,
                           needs_check(node, place) ? emit_check(scope, node, check) : "1",
                           {node, place, pointer, node->type, check.element, NULL, uses},
                           is_shadowed(node)};
}

/* Puts the shadow hooks before `text`, the expression that makes the read. */
static const char *shadowed_read(struct scope *scope, const struct access *access, const char *text)
{
    return access->is_shadowed ? format(OPEN "%s%s" CLOSE, shadow_read(scope, access->touch), text)
                               : text;
}

static const char *shadowed_store(struct scope *scope, const struct access *access,
                                  const char *target, const char *value)
{
    return format("{ %s%s = %s; }",
                  access->is_shadowed ? shadow_write(scope, access->touch, format("&%s", value))
                                      : "",
                  target, value);
}

struct value emit_read(struct scope *scope, struct node *node)
{
    struct value place = emit_place(scope, node, true);

    if (!needs_check(node, &place) && !is_shadowed(node))
        return (struct value){.text = with_member_read(scope, node, place.text)};
    struct access access = begin_access(scope, node, &place, REWRITE_READS);
    const char *text = shadowed_read(scope, &access, format("*%s", access.pointer));
    return (struct value){.text = format(OPEN "%s%s" CLOSE, access.declaration,
                                         needs_check(node, &place)
                                             ? or_zero(scope, node, access.condition, text)
                                             : text)};
}

static const char *label_of_indexed(struct node *whole)
{
    if (whole->shape != SHAPE_ARRAY || whole->form != FORM_SUBSCRIPT)
        return *node_name(whole) ? node_name(whole) : "a vector";
    while (whole->form == FORM_SUBSCRIPT)
        whole = stripped(subscript_base(whole));
    return format("a row of %s", *node_name(whole) ? node_name(whole) : "an array");
}

const char *emit_index(struct scope *scope, struct node *subscript, struct node *whole)
{
    struct node *index =
        whole->shape == SHAPE_VECTOR ? child(subscript, 1) : subscript_index(subscript);
    long long length = clang_getNumElements(whole->type);
    const char *text = emit_value(scope, index).text;
    const char *name = new_name(scope);
    const struct node *part = accessed_part(subscript);
    int64_t constant = 0;

    if (node_constant(index, &constant) && constant >= 0 && constant < length)
        return text;
    struct rewrite_site site = {.element = 1,
                                .uses = part && node_uses(part) != REWRITE_READS ? REWRITE_WRITES
                                                                                 : REWRITE_READS};
    return format(OPEN "long %s = (%s); VGCL_INDEX(%s, %lld, %u, %u) ? (int)%s : 0" CLOSE, name,
                  text, name, length,
                  program_array(scope->program, label_of_indexed(stripped(whole))),
                  site_at(scope, subscript, site), name);
}

struct value emit_component(struct scope *scope, struct node *node)
{
    struct splice splice = splice_begin(scope, node);

    splice_replace(&splice, child(node, 0), emit_value(scope, child(node, 0)).text);
    if (child(node, 1))
        splice_replace(&splice, child(node, 1), emit_index(scope, node, child(node, 0)));
    return (struct value){.text = splice_end(&splice, node)};
}

/*
 * Emits the target of a store, with `text` in place of its `memory`. If there are `declarations`,
 * each component's index goes into a variable there, so that it is evaluated only once.
 */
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
        g_string_append_printf(declarations, "int %s = %s; ", name,
                               emit_index(scope, target, child(target, 0)));
        splice_replace(&splice, index, name);
    } else if (index) {
        splice_replace(&splice, index, emit_index(scope, target, child(target, 0)));
    }
    return splice_end(&splice, target);
}

static bool is_wrapping(const struct node *node)
{
    return node->form == FORM_TRANSPARENT || node->form == FORM_CAST ||
           (node->kind == CXCursor_UnaryOperator && node->form == FORM_OTHER);
}

static bool is_product(const struct node *node)
{
    while (is_wrapping(node))
        node = last_child(node);
    return node->form == FORM_BINARY && strcmp(node->operator, "*") == 0;
}

/*
 * Moves the evaluation of an update's right side into `before`, as Clang evaluates that side first.
 * Of a product only the factors move: the multiplication must stay in one expression with the
 * addition, or the two would no longer be fused.
 */
static const char *evaluate_first(struct scope *scope, struct node *node, bool is_factor,
                                  GString *before)
{
    struct splice splice = splice_begin(scope, node);

    if (is_factor || !is_product(node)) {
        const char *name = new_name(scope);
        g_string_append_printf(before, "%s %s = (%s); ", value_type(scope, node), name,
                               emit_value(scope, node).text);
        splice_replace(&splice, node, name);
    } else if (is_wrapping(node)) {
        splice_replace(&splice, last_child(node),
                       evaluate_first(scope, last_child(node), false, before));
    } else {
        FOR_EACH(struct node, factor, node->children)
            splice_replace(&splice, factor, evaluate_first(scope, factor, true, before));
    }
    return splice_end(&splice, node);
}

static const char *checked_store(struct scope *scope, struct node *node, struct node *memory,
                                 const struct value *place)
{
    bool updates = node->form == FORM_UPDATE;
    struct node *source = child(node, 1);
    g_autoptr(GString) before = g_string_new(NULL);
    const char *right = !source ? NULL
                        : updates && node_contains(source, node_may_write)
                            ? evaluate_first(scope, source, false, before)
                            : emit_escaping(scope, source);
    struct access access =
        begin_access(scope, memory, place, REWRITE_WRITES | (updates ? REWRITE_READS : 0));
    g_string_append(before, access.declaration);
    const char *target =
        emit_target(scope, child(node, 0), memory, format("(*%s)", access.pointer), before);
    const char *type = value_type(scope, child(node, 0));
    const char *stored = new_name(scope);
    const char *store = shadowed_store(scope, &access, target, stored);

    if (!updates)
        return format(OPEN "%s %s = (%s); %sif (%s) %s %s" CLOSE, type, stored, right, before->str,
                      access.condition, store, stored);
    const char *allowed = new_name(scope);
    const char *result = new_name(scope);
    return format(OPEN "%sbool %s = %s; %s %s = %s; %s %s = (%s); if (%s) %s %s" CLOSE, before->str,
                  allowed, access.condition, type, stored,
                  or_zero(scope, child(node, 0), allowed, shadowed_read(scope, &access, target)),
                  type, result, with_operands(scope, node, stored, right), allowed, store, result);
}

static const char *shadow_of_copy(struct scope *scope, const struct access *writing,
                                  const struct access *reading)
{
    if (writing->is_shadowed && reading->is_shadowed)
        return shadow_copy(scope, writing->touch, reading->touch);
    if (writing->is_shadowed)
        return shadow_write(scope, writing->touch, reading->pointer);
    return reading->is_shadowed ? shadow_read(scope, reading->touch) : "";
}

/* Copies a structure directly, as a temporary for each work-item may be too large. */
static const char *checked_copy(struct scope *scope, struct node *node, struct node *target,
                                struct node *source)
{
    struct value from = emit_place(scope, source, true);
    struct value to = emit_place(scope, target, true);
    struct access reading = begin_access(scope, source, &from, REWRITE_READS);
    struct access writing = begin_access(scope, target, &to, REWRITE_WRITES);

    return format(OPEN "%s%sif (%s & %s) { %s%s*%s = *%s; } %s" CLOSE, reading.declaration,
                  writing.declaration, reading.condition, writing.condition,
                  shadow_of_copy(scope, &writing, &reading), copy_origin(scope, target, source),
                  writing.pointer, reading.pointer, set_member(scope, node));
}

struct value emit_store(struct scope *scope, struct node *node)
{
    struct node *memory = whole_vector(child(node, 0));
    struct node *source = child(node, 1) ? stripped(child(node, 1)) : NULL;

    if (source && node->shape == SHAPE_RECORD && node_is_place(source) &&
        source->form != FORM_LITERAL_OBJECT && node_is_whole_statement(node))
        return (struct value){.text = checked_copy(scope, node, memory, source)};
    struct value place = emit_place(scope, memory, true);
    if (needs_check(memory, &place) || is_shadowed(memory))
        return (struct value){.text = checked_store(scope, node, memory, &place)};
    const char *text =
        with_operands(scope, node, emit_target(scope, child(node, 0), memory, place.text, NULL),
                      source ? emit_escaping(scope, child(node, 1)) : NULL);
    return (struct value){.text = with_member_store(scope, node, text)};
}
