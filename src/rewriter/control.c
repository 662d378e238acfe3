/* SPDX-License-Identifier: MIT */
#include "rewriter/control.h"

#include "rewriter/barriers.h"

#include <string.h>

/* libclang omits the missing parts of a for loop, so the condition is found by its semicolons. */
static struct node *condition_of_for(const struct unit *unit, const struct node *loop)
{
    FOR_EACH(struct node, each, loop->children) {
        unsigned before = each->begin;
        while (before > loop->begin && g_ascii_isspace(unit->text[before - 1]))
            before--;
        const char *after = unit->text + each->end + strspn(unit->text + each->end, " \t\r\n");
        if (each != last_child(loop) && before && unit->text[before - 1] == ';' && *after == ';')
            return each;
    }
    return NULL;
}

struct choice choice_of(const struct unit *unit, const struct node *node)
{
    struct node *first = child(node, 0);
    struct node *second = child(node, 1);

    if (node->kind == CXCursor_ForStmt)
        return (struct choice){condition_of_for(unit, node), {NULL, last_child(node)}};
    if (node->kind == CXCursor_DoStmt)
        return (struct choice){second, {NULL, first}};
    if (!second || first->shape == SHAPE_VECTOR)
        return (struct choice){0};
    if (node->kind == CXCursor_IfStmt || node->form == FORM_CONDITIONAL)
        return (struct choice){first, {child(node, 2), second}};
    if (node->kind == CXCursor_WhileStmt || node->kind == CXCursor_SwitchStmt ||
        (node->form == FORM_BINARY && strcmp(node->operator, "&&") == 0))
        return (struct choice){first, {NULL, second}};
    if (node->form == FORM_BINARY && strcmp(node->operator, "||") == 0)
        return (struct choice){first, {second, NULL}};
    return (struct choice){0};
}

bool is_dead_arm(const struct unit *unit, const struct node *node)
{
    struct choice choice = choice_of(unit, node->parent);
    int64_t value = 0;

    return choice.condition && node->parent->kind != CXCursor_SwitchStmt &&
           node->parent->kind != CXCursor_DoStmt &&
           (node == choice.arms[0] || node == choice.arms[1]) &&
           node_constant(choice.condition, &value) && node == choice.arms[!value];
}

bool is_jump(const struct node *node)
{
    return node->kind == CXCursor_BreakStmt || node->kind == CXCursor_ContinueStmt ||
           node->kind == CXCursor_ReturnStmt || node->kind == CXCursor_GotoStmt;
}

static unsigned label_of(const struct node *jump)
{
    unsigned offset = 0;

    clang_getFileLocation(clang_getCursorLocation(clang_getCursorReferenced(jump->cursor)), NULL,
                          NULL, NULL, &offset);
    return offset;
}

static bool is_target(const struct node *jump, const struct node *node)
{
    switch (jump->kind) {
    case CXCursor_BreakStmt:
        return node_is_loop(node) || node->kind == CXCursor_SwitchStmt;
    case CXCursor_ContinueStmt:
        return node_is_loop(node->parent);
    case CXCursor_GotoStmt:
        return node->begin <= label_of(jump) && label_of(jump) < node->end;
    default:
        return false;
    }
}

const struct node *jump_target(const struct node *jump)
{
    const struct node *node = jump;

    while (node->parent->kind != CXCursor_FunctionDecl && !is_target(jump, node))
        node = node->parent;
    return node;
}

struct span jump_span(const struct node *jump)
{
    const struct node *target = jump_target(jump);
    bool is_goto = jump->kind == CXCursor_GotoStmt;
    unsigned end = is_goto ? label_of(jump) : target->end;
    struct span span = {MIN(jump->end, end), MAX(jump->end, end)};

    /* A jump out of a loop also skips the loop's later iterations. */
    for (const struct node *node = jump; node != target;) {
        node = node->parent;
        if (node_is_loop(node) && (node != target || jump->kind == CXCursor_BreakStmt))
            span = (struct span){MIN(span.begin, node->begin), MAX(span.end, node->end)};
    }
    return span;
}

/* ---- Uniformity */

static bool varies(const struct node *node)
{
    static GRegex *uniform_call;
    const struct node *variable = node->declaration;

    if (!uniform_call)
        uniform_call = g_regex_new(
            "^(get_(group_id|num_groups|(enqueued_)?local_size|global_(size|offset)|work_dim)|min|"
            "max|clamp|abs|m(ul|ad)24|(convert|as|get_image)_\\w+)$",
            G_REGEX_RAW, 0, NULL);
    if (node->form == FORM_CALL)
        return !g_regex_match(uniform_call, node_name(node), 0, NULL);
    if (variable && !variable->is_automatic)
        return clang_getAddressSpace(variable->type) != SPACE_CONSTANT;
    return node_is_indirection(node) || node->kind == CXCursor_StmtExpr ||
           (variable &&
            (variable->is_varying || variable->is_address_taken || variable->shape == SHAPE_ARRAY));
}

bool is_uniform(const struct node *node)
{
    return !node_contains(node, varies);
}

/* A *skip* is a jump that only some work-items take, over code without a barrier. */
struct skips {
    const struct function *function;
    GHashTable *jumps; /* a set */
};

static bool may_be_skipped(const struct skips *skips, const struct node *node)
{
    GHashTableIter iterator;
    void *jump;

    g_hash_table_iter_init(&iterator, skips->jumps);
    while (g_hash_table_iter_next(&iterator, &jump, NULL))
        if (jump_span(jump).begin <= node->begin && node->begin < jump_span(jump).end)
            return true;
    return false;
}

/* A jump over a barrier gets its own check, and a work-item that has returned cannot disagree. */
static bool is_skip(const struct function *function, const struct node *node)
{
    return is_jump(node) && node->kind != CXCursor_ReturnStmt &&
           !jumps_over_barrier(function, node);
}

/* Returns whether a new varying variable or a new skip was found. */
static bool spread_varying(const struct skips *skips, struct node *node, bool is_divergent)
{
    bool is_store = node->form == FORM_ASSIGNMENT || node->form == FORM_UPDATE;
    struct node *variable = node->initialiser ? node : NULL;
    struct choice choice = choice_of(skips->function->unit, node);
    bool has_found =
        is_divergent && is_skip(skips->function, node) && g_hash_table_add(skips->jumps, node);

    if (is_store) {
        struct node *place = whole_vector(child(node, 0));
        while (place->form == FORM_DOT)
            place = stripped(child(place, 0));
        variable = place->declaration;
    }
    if (variable && !variable->is_varying &&
        ((is_store && (is_divergent || may_be_skipped(skips, node))) || !is_uniform(node)))
        has_found = variable->is_varying = true;
    is_divergent |= choice.condition && !is_uniform(choice.condition);
    FOR_EACH(struct node, each, node->children)
        has_found |= spread_varying(skips, each, is_divergent);
    return has_found;
}

void find_varying(const struct function *function)
{
    g_autoptr(GPtrArray) parameters = parameters_of(function->definition);
    g_autoptr(GHashTable) jumps = g_hash_table_new(NULL, NULL);

    FOR_EACH(struct node, parameter, parameters)
        parameter->is_varying = !function->is_kernel || function->is_called;
    while (
        spread_varying(&(struct skips){function, jumps}, last_child(function->definition), false))
        continue;
}
