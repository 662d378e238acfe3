/* SPDX-License-Identifier: MIT */
/* Statements and declarations, most of which are written as they were. */
#include "rewriter/barriers.h"

#include <string.h>

static const char *emit_initialiser(struct scope *scope, struct node *variable)
{
    struct node *initialiser = variable->initialiser;
    const char *range = range_variable(variable);

    /* A string that fills an array is no pointer. */
    if (!variable->is_automatic || variable->shape == SHAPE_SAMPLER ||
        initialiser->kind == CXCursor_StringLiteral)
        return plain(scope, initialiser);
    if (!range)
        return emit_escaping(scope, initialiser);
    struct node *inner = initialiser;
    if (inner->kind == CXCursor_InitListExpr && child(inner, 0))
        inner = child(inner, 0);
    struct value value = emit_value(scope, inner);
    flow_add_source(variable->flow, value.flow);
    return with_part(scope, initialiser, inner,
                     value.is_null ? format("(%s = " NULL_RANGE ", (__typeof__((0, %s)))0)", range,
                                            node_name(variable))
                                   : keeping_range(scope, inner, &value, range));
}

/* Declarations such as `int a, b` overlap in the text, so all are spliced into their statement. */
static void splice_declaration(struct scope *scope, struct splice *splice, struct node *declaration)
{
    if (declaration->kind == CXCursor_FunctionDecl) {
        if (program_function(scope->program, declaration) && declaration->end > splice->at)
            splice_function(scope, splice, declaration);
        return;
    }
    FOR_EACH(struct node, each, declaration->children) {
        if (clang_isDeclaration(each->kind))
            splice_declaration(scope, splice, each);
        else if (each == declaration->initialiser && !scope->is_plain)
            splice_replace(splice, each, emit_initialiser(scope, declaration));
        else if (clang_isExpression(each->kind))
            splice_replace(splice, each, plain(scope, each));
    }
}

/* Whether a pointer that the child yields goes where no range variable can follow it. */
static bool loses_range(const struct node *parent, const struct node *each)
{
    if (parent->kind == CXCursor_CompoundStmt)
        return parent->parent->kind == CXCursor_StmtExpr && each == last_child(parent);
    return parent->kind == CXCursor_InitListExpr || parent->kind == CXCursor_UnexposedExpr ||
           parent->kind == CXCursor_GenericSelectionExpr;
}

static const char *emit_child(struct scope *scope, const struct node *parent, struct node *each)
{
    if (scope->is_plain || !clang_isExpression(each->kind))
        return emit_node(scope, each);
    if (each->kind == CXCursor_StringLiteral ||
        (parent->kind == CXCursor_CaseStmt && each != last_child(parent)))
        return plain(scope, each);
    return loses_range(parent, each) ? emit_escaping(scope, each) : emit_value(scope, each).text;
}

const char *emit_children(struct scope *scope, struct node *node)
{
    struct splice splice = splice_begin(scope, node);

    FOR_EACH(struct node, each, node->children) {
        if (clang_isDeclaration(each->kind))
            splice_declaration(scope, &splice, each);
        else if (!clang_isAttribute(each->kind) && each->begin >= splice.at &&
                 each->end <= node->end)
            splice_replace(&splice, each, emit_child(scope, node, each));
    }
    return splice_end(&splice, node);
}

/* Puts shared variables in the table, as a work-item may load a pointer that another has stored. */
static const char *emit_declarations(struct scope *scope, struct node *statement)
{
    g_autoptr(GString) text = g_string_new(emit_children(scope, statement));

    FOR_EACH(const struct node, each, statement->children)
        if (each->kind == CXCursor_VarDecl && !each->is_automatic && each->shape < SHAPE_IMAGE &&
            range_of_variable(scope, each))
            g_string_append_printf(text, " vgcl_expose(vgcl, %s);", range_of_variable(scope, each));
    return format("%s", text->str);
}

static const char *emit_return(struct scope *scope, struct node *statement)
{
    struct node *result = child(statement, 0);
    struct value value = emit_value(scope, result);

    flow_add_source(scope->function->result, value.flow);
    return with_part(scope, statement, result,
                     format(" %s", keeping_range(scope, result, &value, "*vgcl_result")));
}

static bool touches_memory(const struct node *node)
{
    return node->shape == SHAPE_POINTER || node->shape == SHAPE_ARRAY;
}

/* An output has to stay an lvalue, so only inputs are checked. */
static const char *emit_assembly(struct scope *scope, struct node *statement)
{
    struct splice splice = splice_begin(scope, statement);
    const char *text = text_of(scope, statement);
    bool is_gap = strstr(text, "[%") || strstr(text, "\"memory\"");

    FOR_EACH(struct node, operand, statement->children) {
        bool is_lvalue = node_is_place(operand) || operand->form == FORM_COMPONENT;
        struct value place =
            is_lvalue ? emit_place(scope, whole_vector(operand), true) : (struct value){0};
        flow_use(place.flow, ANY_USES);
        is_gap |= is_lvalue ? !place.is_proven : touches_memory(operand);
        splice_replace(&splice, operand,
                       is_lvalue ? plain(scope, operand) : emit_escaping(scope, operand));
    }
    if (is_gap)
        add_gap(scope, statement, "assembly");
    return splice_end(&splice, statement);
}

static const char *emit_statement(struct scope *scope, struct node *node)
{
    if (node_is_loop(node))
        return emit_loop(scope, node);
    if (node->kind == CXCursor_DeclStmt)
        return emit_declarations(scope, node);
    if (node->kind == CXCursor_AsmStmt)
        return emit_assembly(scope, node);
    if (node->kind == CXCursor_ReturnStmt && child(node, 0) &&
        child(node, 0)->shape == SHAPE_POINTER)
        return emit_return(scope, node);
    if (node->kind == CXCursor_ReturnStmt && scope->function->barriers->len + scope->has_slot &&
        (!child(node, 0) || child(node, 0)->shape == SHAPE_VOID))
        return format("do { %s; %s } while (0)",
                      child(node, 0) ? emit_value(scope, child(node, 0)).text : "",
                      emit_exit(scope, node));
    if (node->kind == CXCursor_CompoundStmt)
        return with_meeting(scope, node, emit_children(scope, node));
    return emit_children(scope, node);
}

const char *emit_node(struct scope *scope, struct node *node)
{
    if (scope->is_plain)
        return node->form == FORM_CALL ? emit_call(scope, node).text : emit_children(scope, node);
    if (clang_isExpression(node->kind))
        return emit_value(scope, node).text;
    return with_branch(scope, node, emit_statement(scope, node));
}
