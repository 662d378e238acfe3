/* SPDX-License-Identifier: MIT */
/*
 * Hoists checks out of loops. Where an innermost loop counts up, and an address is linear in the
 * counter, it is enough to check the first and the last address. If both are in range, a copy of
 * the loop without those checks runs instead.
 */
#include "rewriter/hoisting.h"

#include <string.h>

/* for (start; counter < limit; counter += a positive constant) body */
struct counting {
    struct hoisting hoisting; /* must be first: moves_evenly() casts from it */
    struct node *loop;
    struct node *start;
    struct node *condition;
    struct node *counter;
};

static bool is_steady(const struct counting *counting, const struct node *variable)
{
    return variable != counting->counter && hoisting_is_steady(&counting->hoisting, variable);
}

static bool is_operator(const struct node *node, const char *operators)
{
    return *node->operator&& strstr(operators, format(" %s ", node->operator));
}

/* Whether the node is a loop-invariant integer that is safe to evaluate ahead of the loop. */
static bool is_invariant(const struct counting *counting, struct node *node)
{
    int64_t constant = 0;

    if (node->shape != SHAPE_INTEGER)
        return false;
    if (node->form == FORM_NAME && is_steady(counting, node->declaration))
        return true;
    if (node->form == FORM_TRANSPARENT || node->form == FORM_CAST)
        return is_invariant(counting, last_child(node));
    if (node->form == FORM_CALL)
        return !program_function(counting->hoisting.scope->program, node) &&
               node->children->len == 2 &&
               g_regex_match_simple("^get_(global_|local_|group_|num_groups)", node_name(node), 0,
                                    0) &&
               is_invariant(counting, child(node, 1));
    if (node->form == FORM_BINARY && is_operator(node, " + - * & | ^ << >> "))
        return is_invariant(counting, child(node, 0)) && is_invariant(counting, child(node, 1));
    if (node->form == FORM_BINARY && is_operator(node, " / % "))
        return is_invariant(counting, child(node, 0)) &&
               hoisting_constant(&counting->hoisting, child(node, 1), &constant) && constant > 0;
    return hoisting_constant(&counting->hoisting, node, &constant);
}

static bool is_wide(const struct node *node)
{
    return node->shape == SHAPE_INTEGER && clang_Type_getSizeOf(node->type) >= 4;
}

/* Whether the node is the counter times an invariant, plus another invariant. */
static bool is_linear(const struct counting *counting, struct node *node)
{
    struct node *left = child(node, 0);
    struct node *right = child(node, 1);

    if (is_invariant(counting, node) || node->declaration == counting->counter)
        return true;
    if (!is_wide(node))
        return false;
    if (node->form == FORM_TRANSPARENT || node->form == FORM_CAST)
        return is_linear(counting, last_child(node));
    if (node->form != FORM_BINARY || !is_operator(node, " + - * ") || !is_linear(counting, left) ||
        !is_linear(counting, right))
        return false;
    return *node->operator!= '*' || is_invariant(counting, left) || is_invariant(counting, right);
}

static bool moves_evenly(const struct hoisting *hoisting, struct node *place)
{
    const struct counting *counting = (const void *)hoisting;

    if (place->form != FORM_SUBSCRIPT || !is_linear(counting, subscript_index(place)))
        return false;
    struct node *base = stripped(subscript_base(place));
    if (!base->declaration)
        return base->shape == SHAPE_ARRAY && moves_evenly(hoisting, base);
    if (base->shape == SHAPE_ARRAY)
        return !g_hash_table_contains(hoisting->changed, base->declaration);
    return is_steady(counting, base->declaration);
}

static bool counts_up(const struct counting *counting, struct node *step)
{
    int64_t stride = 1;

    if (step->form != FORM_UPDATE || stripped(child(step, 0))->declaration != counting->counter)
        return false;
    return is_operator(step, " ++ ") ||
           (is_operator(step, " += ") && node_constant(child(step, 1), &stride) && stride > 0);
}

static bool starts_counter(const struct counting *counting)
{
    struct node *start = counting->start;

    if (start->kind == CXCursor_DeclStmt)
        return start->children->len == 1 && child(start, 0) == counting->counter &&
               counting->counter->initialiser &&
               is_invariant(counting, counting->counter->initialiser);
    return start->form == FORM_ASSIGNMENT &&
           stripped(child(start, 0))->declaration == counting->counter &&
           is_invariant(counting, child(start, 1));
}

static bool is_counting(struct counting *counting)
{
    struct node *loop = counting->loop;

    if (loop->kind != CXCursor_ForStmt || loop->children->len != 4)
        return false;
    counting->start = child(loop, 0);
    counting->condition = stripped(child(loop, 1));
    if (counting->condition->form != FORM_BINARY || !is_operator(counting->condition, " < <= "))
        return false;
    counting->counter = stripped(child(counting->condition, 0))->declaration;
    return hoisting_is_steady(&counting->hoisting, counting->counter) &&
           is_wide(counting->counter) && counts_up(counting, child(loop, 2)) &&
           starts_counter(counting) && is_invariant(counting, child(counting->condition, 1));
}

static bool is_label(const struct node *node)
{
    return node->kind == CXCursor_LabelStmt || node->kind == CXCursor_CaseStmt ||
           node->kind == CXCursor_DefaultStmt;
}

/* Returns the counter's values within the body. The start, limit and step make no accesses. */
static struct interval values_of_counter(const struct counting *counting)
{
    struct node *start = counting->start;
    struct node *step = child(child(counting->loop, 2), 1);
    struct interval first = interval_of(
        start->kind == CXCursor_DeclStmt ? counting->counter->initialiser : child(start, 1));
    struct interval limit = interval_of(child(counting->condition, 1));
    struct interval stride = step ? interval_of(step) : (struct interval){true, 1, 1};
    int64_t last = limit.high - !counting->condition->operator[1];

    if (first.is_known && stride.is_known && first.low == first.high && last > first.low)
        last -= (last - first.low) % stride.low;
    return (struct interval){first.is_known && limit.is_known && stride.is_known &&
                                 first.low <= last && last + stride.high <= INT32_MAX &&
                                 !node_contains(last_child(counting->loop), is_label),
                             first.low, last};
}

static bool cannot_be_copied(const struct node *node)
{
    return node_is_loop(node) || is_label(node) ||
           (node->kind == CXCursor_VarDecl && !node->is_automatic);
}

static const char *pragma_before(const struct scope *scope, const struct node *loop)
{
    const struct line *first = (const void *)scope->unit->lines->data;
    const struct line *line = unit_line_at(scope->unit, loop->begin);
    const char *text = scope->unit->text;

    for (; text + line->offset + strspn(text + line->offset, " \t\r\n") == text + loop->begin;
         line--)
        if (line->pragma || line == first)
            return line->pragma ? format("\n%s\n", line->pragma) : "";
    return "";
}

/*
 * Emits the hoisted checks, and the unchecked and checked loops. The last semicolon is left to the
 * parent's text, as a statement's extent does not include it.
 */
static const char *in_two_versions(const struct counting *counting, const char *checked)
{
    struct scope *scope = counting->hoisting.scope;
    const char *pragma = pragma_before(scope, counting->loop);
    const char *counter = node_name(counting->counter);
    const char *first = new_name(scope);
    const char *fine = new_name(scope);
    const char *checks = counting->hoisting.checks->str;
    const char *unchecked = hoisting_emit(&counting->hoisting, counting->loop);

    return format(" if (" OPEN "%s; __typeof__((0, %s)) %s = %s; bool %s = 1%s; "
                  "%s &= VGCL_SKIP_TO(%s, %s, (%s) - %d); %s%s; })) { %s%s; } else %s%s",
                  plain(scope, counting->start), counter, first, counter, fine, checks, fine,
                  counter, first, plain(scope, child(counting->condition, 1)),
                  !counting->condition->operator[1], fine, checks, pragma, unchecked, pragma,
                  checked);
}

static bool reads_memory(const struct node *node)
{
    return node_is_indirection(node) || node->form == FORM_CALL;
}

/* A skipped read gives 0, so a search might never end. A work-item with many faults breaks out. */
static const char *emit_search(struct scope *scope, struct node *loop)
{
    struct node *body = loop->kind == CXCursor_DoStmt ? child(loop, 0) : last_child(loop);
    struct splice splice = splice_begin(scope, loop);

    FOR_EACH(struct node, each, loop->children) {
        const char *text = emit_node(scope, each);
        if (each == body)
            text = format(" if (!VGCL_GOES_ON) break; else %s", text);
        splice_replace(&splice, each, text);
    }
    return splice_end(&splice, loop);
}

static bool may_search(const struct counting *counting)
{
    struct node *loop = counting->loop;

    if (loop->kind == CXCursor_ForStmt && loop->children->len == 4 &&
        is_operator(stripped(child(loop, 1)), " < <= > >= ") &&
        !node_contains(child(loop, 1), reads_memory) && is_operator(child(loop, 2), " ++ -- "))
        return false;
    return node_contains(loop, reads_memory) &&
           !(loop->kind == CXCursor_DoStmt && node_constant(child(loop, 1), &(int64_t){0}));
}

/* `may_diverge` is false if a group's work-items must all take one path through the loop. */
static const char *emit_counting(struct counting *counting, bool may_diverge)
{
    struct scope *scope = counting->hoisting.scope;
    struct node *loop = counting->loop;

    counting->counter->values = values_of_counter(counting);
    if (may_diverge && loop->parent->kind != CXCursor_UnexposedStmt &&
        !node_contains(last_child(loop), cannot_be_copied))
        hoisting_add(&counting->hoisting, last_child(loop), moves_evenly);
    const char *text = emit_children(scope, loop);
    text = counting->hoisting.places->len ? in_two_versions(counting, text)
                                          : format("%s%s", pragma_before(scope, loop), text);
    counting->counter->values.is_known = false;
    return text;
}

const char *emit_loop(struct scope *scope, struct node *loop)
{
    struct counting counting = {hoisting_new(scope, last_child(loop)), .loop = loop};
    bool may_diverge = !program_synchronises(scope->program, loop);

    if (is_counting(&counting))
        return emit_counting(&counting, may_diverge);
    return format("%s%s", pragma_before(scope, loop),
                  may_diverge && may_search(&counting) ? emit_search(scope, loop)
                                                       : emit_children(scope, loop));
}
