/* SPDX-License-Identifier: MIT */
/* Gives functions their hidden parameters and variables, and puts a unit together. */
#include "rewriter/emit.h"

#include <string.h>

/* Room in a work-item's table, besides that for the kernel's arguments. */
#define SPARE_RANGES 32

extern const char embedded_checks_cl[];

static const char *hidden_parameters(const struct function *function,
                                     const struct node *declaration)
{
    g_autoptr(GPtrArray) parameters = parameters_of(declaration);
    g_autoptr(GString) text = g_string_new(function->is_kernel ? "__global vgcl_report *vgcl_output"
                                                               : "__private vgcl_work *vgcl");

    for (guint i = 0; i < parameters->len; i++)
        if (has_range(parameters->pdata[i]))
            g_string_append_printf(text, ", %s vgcl_given_%u",
                                   function->is_kernel ? "ulong2" : "vgcl_range", i);
    if (clang_getCanonicalType(clang_getCursorResultType(declaration->cursor)).kind ==
        CXType_Pointer)
        g_string_append(text, ", __private vgcl_range *vgcl_result");
    return format("%s%s", parameters->len ? ", " : "", text->str);
}

/* The end of the list of parameters, or all of a list that has none. */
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
        range = format("vgcl_unpack(%s, %s)", is_pointer ? format("VGCL_WHERE(%s)", name) : "0, 0",
                       range);
    if (variable)
        g_string_append_printf(scope->ranges, "vgcl_range %s = %s; ", variable, range);
    else
        flow_use(parameter->flow, REWRITE_READS | REWRITE_MAY_WRITE);
    if (is_pointer && (scope->function->is_kernel || !variable))
        g_string_append_printf(scope->ranges, "vgcl_escape(vgcl, %s); ", range);
}

/* Whatever the passes have not dealt with is a gap, so that none can be silent. */
static void audit(const struct scope *scope, const struct node *node)
{
    if (node->form == FORM_UNEVALUATED)
        return;
    if ((node_is_indirection(node) || node->form == FORM_CALL) && !node->is_covered)
        add_gap(scope, node, "an expression");
    FOR_EACH(const struct node, each, node->children)
        if (node->kind == CXCursor_VarDecl
                ? each == node->initialiser && node->is_automatic
                : !clang_isDeclaration(node->kind) &&
                      (node->form != FORM_CAST || each == last_child(node)))
            audit(scope, each);
}

static const char *emit_body(const struct scope *outer, struct function *function,
                             const struct node *definition)
{
    g_autoptr(GPtrArray) parameters = parameters_of(definition);
    g_autoptr(GString) ranges = g_string_new(NULL);
    struct scope scope = {outer->program, outer->unit, function, .ranges = ranges};
    struct node *body = last_child(definition);

    if (function->is_kernel)
        g_string_append_printf(ranges, "VGCL_START(VGCL_LOOKS_UP_%u, %d) ", function->number,
                               function->is_called);
    for (guint i = 0; i < parameters->len; i++)
        if (has_range(parameters->pdata[i]))
            receive_range(&scope, parameters->pdata[i], i);
    declare_ranges(&scope, body);
    const char *text = emit_node(&scope, body);
    audit(&scope, body);
    return format("{ %s%s", ranges->str, text + 1);
}

const char *emit_function(struct scope *scope, struct node *declaration)
{
    struct function *function = program_function(scope->program, declaration);
    struct node place = place_for_parameters(scope, declaration);
    struct splice splice = splice_begin(scope, declaration);

    splice_replace(&splice, &place, hidden_parameters(function, declaration));
    if (clang_isCursorDefinition(declaration->cursor))
        splice_replace(&splice, last_child(declaration), emit_body(scope, function, declaration));
    return splice_end(&splice, declaration);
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

bool kernel_looks_up(const struct program *program, const struct function *kernel)
{
    g_autoptr(GPtrArray) reach = program_reach(program, kernel);

    FOR_EACH(const struct function, function, reach)
        if (function->looks_up)
            return true;
    return false;
}

static void define(GString *text, const char *name, unsigned value)
{
    g_string_append_printf(text, "#define VGCL_%s %u\n", name, value);
}

const char *emit_prologue(const struct program *program, const struct unit *unit)
{
    g_autoptr(GString) text = g_string_new(NULL);
    guint most_parameters = 0;
    bool has_lookups = false;

#define DEFINE(name, value) define(text, #name, value);
    REWRITE_CONSTANTS(DEFINE)
    FOR_EACH(const struct function, function, program->functions) {
        if (!function->is_kernel)
            continue;
        bool looks_up = kernel_looks_up(program, function);
        define(text, format("LOOKS_UP_%u", function->number), looks_up);
        if (looks_up)
            most_parameters = MAX(most_parameters, function->parameters->len);
        has_lookups |= looks_up;
    }
    define(text, "HAS_LOOKUPS", has_lookups);
    define(text, "TABLE_SIZE", has_lookups ? most_parameters + SPARE_RANGES : 1);
    define(text, "IS_OPEN", program->is_open);
    define(text, "HAS_GENERIC", macros_have_generic_pointers(unit));
    define(text, "IS_OPTIMISED", !strstr(unit->options.of_build, "-cl-opt-disable"));
    return format("%s%s", text->str, embedded_checks_cl);
}
