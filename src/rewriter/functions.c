/* SPDX-License-Identifier: MIT */
/* Gives functions their hidden parameters and variables, and puts a unit together. */
#include "rewriter/hoisting.h"
#include "rewriter/shadows.h"

#include <string.h>

/* A function with fewer checks to hoist than this is not worth a second copy. */
#define FEWEST_HOISTED 8

static const char *hidden_parameters(const struct function *function,
                                     const struct node *declaration)
{
    g_autoptr(GPtrArray) parameters = parameters_of(declaration);
    g_autoptr(GString) text = g_string_new(
        function->is_kernel ? "__global vgcl_report *vgcl_output VGCL_LAUNCH_PARAMETERS"
                            : "__private vgcl_work *vgcl");

    for (guint i = 0; i < parameters->len; i++)
        if (has_range(parameters->pdata[i]) && function->is_kernel)
            g_string_append_printf(text, ", ulong2 vgcl_given_%u VGCL_MORE_PARAMETERS(%u)", i, i);
        else if (has_range(parameters->pdata[i]))
            g_string_append_printf(text, ", vgcl_range vgcl_given_%u", i);
    if (clang_getCanonicalType(clang_getCursorResultType(declaration->cursor)).kind ==
        CXType_Pointer)
        g_string_append(text, ", __private vgcl_range *vgcl_result");
    return format("%s%s", parameters->len ? ", " : "", text->str);
}

/*
 * Returns where hidden parameters go: the end of the parameter list, or all of `()` or `(void)`
 * between the parentheses.
 */
static struct node place_for_parameters(const struct scope *scope, const struct node *declaration)
{
    g_autoptr(GPtrArray) parameters = parameters_of(declaration);
    const char *text = scope->unit->text;
    unsigned at = 0;

    clang_getFileLocation(clang_getCursorLocation(declaration->cursor), NULL, NULL, NULL, &at);
    unsigned begin = at += (unsigned)strcspn(text + at, "(") + 1;
    for (unsigned depth = 1; at < declaration->end; at++)
        if (!(depth += (unsigned)((text[at] == '(') - (text[at] == ')'))))
            break;
    return (struct node){.begin = parameters->len ? at : begin, .end = at};
}

static void declare_ranges(struct scope *scope, struct node *node)
{
    if (node->kind == CXCursor_FunctionDecl)
        return;
    if (node->kind == CXCursor_VarDecl && range_variable(node)) {
        node->flow = flow_new(scope->program);
        g_string_append_printf(scope->ranges, "vgcl_range %s = " NULL_RANGE "; ",
                               range_variable(node));
    }
    FOR_EACH(struct node, each, node->children)
        declare_ranges(scope, each);
}

static void receive_range(const struct scope *scope, const struct node *parameter, unsigned index)
{
    const char *name = node_name(parameter);
    const char *variable = range_variable(parameter);
    const char *range = format("vgcl_given_%u", index);
    bool is_pointer = parameter->shape == SHAPE_POINTER;

    if (!*name)
        return;
    if (scope->function->is_kernel)
        range = format("VGCL_GIVEN(vgcl_unpack(%s, %s, vgcl_region_%u), %u)",
                       is_pointer ? format("VGCL_WHERE(%s)", name) : "0, 0", range, index, index);
    if (variable)
        g_string_append_printf(scope->ranges, "vgcl_range %s = %s; ", variable, range);
    else
        flow_use(parameter->flow, ANY_USES);
    if (is_pointer && !variable)
        g_string_append_printf(scope->ranges, "vgcl_escape(vgcl, %s, VGCL_WHERE(%s)); ", range,
                               name);
    else if (is_pointer && scope->function->is_kernel)
        g_string_append_printf(scope->ranges, "vgcl_expose(vgcl, %s); ", variable);
}

static bool is_misread(const struct node *node)
{
    return (node->kind == CXCursor_UnaryOperator || node->kind == CXCursor_BinaryOperator) &&
           *node->operator!= '_' && node->operator[strspn(node->operator, "+-*/%&|^~!<>=,")];
}

static bool is_evaluated(const struct node *parent, const struct node *node)
{
    if (parent->kind == CXCursor_VarDecl)
        return node == parent->initialiser && parent->is_automatic;
    if (parent->form == FORM_CAST || parent->kind == CXCursor_CaseStmt)
        return node == last_child(parent);
    return !clang_isDeclaration(parent->kind) && parent->form != FORM_UNEVALUATED;
}

/* Records a gap for each access that no pass has handled, so that none goes unchecked silently. */
static void audit(const struct scope *scope, const struct node *node)
{
    if (((node_is_indirection(node) || node->form == FORM_CALL) && !node->is_covered) ||
        is_misread(node))
        add_gap(scope, node, "an expression");
    FOR_EACH(const struct node, each, node->children)
        if (is_evaluated(node, each))
            audit(scope, each);
}

/* Sets the scope up to write the function's body. */
static void begin_body(struct scope *scope, const struct node *definition)
{
    g_autoptr(GPtrArray) parameters = parameters_of(definition);
    const struct function *function = scope->function;

    scope->ranges = g_string_new(NULL);
    if (function->is_kernel)
        g_string_append(scope->ranges, emit_kernel_start(scope, definition));
    scope->has_slot = function->is_kernel && kernel_takes_slot(scope->program, function);
    for (guint i = 0; i < parameters->len; i++)
        if (has_range(parameters->pdata[i]))
            receive_range(scope, parameters->pdata[i], i);
    declare_ranges(scope, last_child(definition));
    declare_origins(scope, last_child(definition));
}

static bool has_static(const struct node *node)
{
    return node->kind == CXCursor_VarDecl && !node->is_automatic;
}

/* A function with a barrier gets no second copy, as all work-items must reach the same call. */
static bool may_have_copy(const struct function *function, const struct node *definition)
{
    CXType result = clang_getCursorResultType(definition->cursor);

    return !function->is_kernel && !function->synchronises &&
           !node_contains(definition, has_static) &&
           clang_getCanonicalType(result).kind != CXType_Pointer &&
           !strchr(from_clang(clang_getTypeSpelling(result)), '(');
}

/*
 * Defines a fully checked copy of the function in `before`, and returns a statement that calls the
 * copy and returns.
 */
static const char *add_checked_copy(const struct scope *scope, const struct node *definition,
                                    const char *body, GString *before)
{
    g_autoptr(GPtrArray) parameters = parameters_of(definition);
    g_autoptr(GString) declared = g_string_new(NULL);
    g_autoptr(GString) passed = g_string_new(NULL);
    g_autoptr(GString) ranges = g_string_new("vgcl");
    CXType result = clang_getCursorResultType(definition->cursor);
    const char *name = format("vgcl_checked_%u", scope->function->number);

    for (guint i = 0; i < parameters->len; i++) {
        g_string_append_printf(declared, "%s%s", i ? ", " : "",
                               text_of(scope, parameters->pdata[i]));
        g_string_append_printf(passed, "%s, ", node_name(parameters->pdata[i]));
        if (has_range(parameters->pdata[i]))
            g_string_append_printf(ranges, ", vgcl_given_%u", i);
    }
    g_string_append_printf(before, "VGCL_RARE %s %s(%s%s)\n%s\n",
                           from_clang(clang_getTypeSpelling(result)), name, declared->str,
                           hidden_parameters(scope->function, definition), body);
    const char *call = format("%s(%s%s)", name, passed->str, ranges->str);
    return clang_getCanonicalType(result).kind == CXType_Void ? format("{ %s; return; }", call)
                                                              : format("return %s;", call);
}

/* Inserts statements at a block's start, after any floating-point pragma, which must stay first. */
static const char *starting_with(const char *statements, const char *block)
{
    const char *rest = block + strlen("{");

    while (g_regex_match_simple("\\s*#pragma (\\w+ FP_CONTRACT|clang fp)", rest,
                                G_REGEX_RAW | G_REGEX_ANCHORED, 0))
        rest = strchr(strchr(rest, '#'), '\n') + 1;
    return format("%.*s %s%s", (int)(rest - block), block, statements, rest);
}

/* `before` gets what has to be defined ahead of the function. */
static const char *emit_body(struct scope scope, const struct node *definition, GString *before)
{
    struct node *body = last_child(definition);

    /* Most of a large library is often dead, and would only slow the driver's compiler. */
    if (!scope.function->is_live)
        return plain(&scope, body);
    begin_body(&scope, definition);
    const char *checked = emit_node(&scope, body);
    checked = starting_with(scope.ranges->str, checked);
    audit(&scope, body);

    struct hoisting hoisting = hoisting_new(&scope, body);
    if (may_have_copy(scope.function, definition))
        hoisting_add(&hoisting, body, is_at_fixed_offset);
    if (hoisting.places->len < FEWEST_HOISTED)
        return checked;
    begin_body(&scope, definition);
    const char *unchecked = hoisting_emit(&hoisting, body);
    const char *detour = add_checked_copy(&scope, definition, checked, before);
    return starting_with(
        format("%sif (!(1%s)) %s", scope.ranges->str, hoisting.checks->str, detour), unchecked);
}

/* A function now records faults, so it must not promise to have no effects. */
static void splice_attributes(struct splice *splice, const struct node *declaration, unsigned end)
{
    FOR_EACH(const struct node, each, declaration->children)
        if ((each->kind == CXCursor_PureAttr || each->kind == CXCursor_ConstAttr) &&
            each->end <= end)
            splice_replace(splice, each, "unused");
}

void splice_function(struct scope *scope, struct splice *splice, struct node *declaration)
{
    struct function *function = program_function(scope->program, declaration);
    struct node place = place_for_parameters(scope, declaration);
    g_autoptr(GString) before = g_string_new(NULL);
    const char *body =
        clang_isCursorDefinition(declaration->cursor)
            ? emit_body((struct scope){scope->program, scope->unit, .function = function},
                        declaration, before)
            : NULL;

    if (body && function->is_kernel)
        g_string_append(before, kernel_attribute(scope->program, function));
    splice_replace(splice, &(struct node){.begin = declaration->begin, .end = declaration->begin},
                   before->str);
    splice_attributes(splice, declaration, place.begin);
    splice_replace(splice, &place, hidden_parameters(function, declaration));
    splice_attributes(splice, declaration, body ? last_child(declaration)->begin : G_MAXUINT);
    if (body)
        splice_replace(splice, last_child(declaration), body);
}

static bool is_pointer_to_literal(const struct node *node)
{
    return node->shape == SHAPE_POINTER &&
           stripped((struct node *)node)->form == FORM_LITERAL_OBJECT;
}

static bool has_static_literal(const struct node *node)
{
    return node->kind == CXCursor_VarDecl && !node->is_automatic &&
           node_contains(node, is_pointer_to_literal);
}

static const char *emit_static_finder(struct scope *scope, const struct node *root)
{
    g_autoptr(GString) text =
        g_string_new("\nVGCL_PRIVATE vgcl_range vgcl_find_static(ulong vgcl_at, uint vgcl_in) {\n"
                     "#if VGCL_HAS_LOOKUPS\n");

    FOR_EACH(const struct node, node, root->children) {
        const char *range = node->kind == CXCursor_VarDecl && node->shape < SHAPE_IMAGE &&
                                    clang_isCursorDefinition(node->cursor) +
                                        !clang_Cursor_hasVarDeclExternalStorage(node->cursor)
                                ? range_of_variable(scope, node)
                                : NULL;
        if (range)
            g_string_append_printf(
                text, "if (vgcl_in == vgcl_space(&%s) && vgcl_holds(%s, vgcl_at, 1)) return %s;\n",
                node_name(node), range, range);
    }
    return format("%s#endif\nreturn VGCL_UNKNOWN; }\n", text->str);
}

const char *emit_unit(struct program *program, const struct unit *unit, struct node *root)
{
    struct scope scope = {program, unit, .is_plain = true};

    program->is_open |= node_contains(root, has_static_literal);
    const char *text = emit_children(&scope, root);
    return format("%s%s", text, emit_static_finder(&scope, root));
}
