/* SPDX-License-Identifier: MIT */
#include "rewriter/barriers.h"

#include "rewriter/control.h"
#include "rewriter/events.h"
#include "rewriter/updates.h"

#include <string.h>

/* As in Clang's opencl-c-base.h. */
#define LOCAL_FENCE 1
#define GLOBAL_FENCE 2
#define RELAXED 0

static bool is_named(const struct node *node, const char *name)
{
    return node->form == FORM_CALL && strcmp(node_name(node), name) == 0;
}

static bool is_barrier(const struct node *node)
{
    return is_named(node, "barrier") || is_named(node, "work_group_barrier");
}

bool is_group_call(const struct node *node)
{
    const char *name = node->form == FORM_CALL ? node_name(node) : "";

    return is_barrier(node) || g_str_has_prefix(name, "work_group_") || is_async_copy(node) ||
           is_named(node, "wait_group_events");
}

static bool is_sub_group_barrier(const struct node *node)
{
    return is_named(node, "sub_group_barrier") || is_named(node, "intel_sub_group_barrier");
}

/* The atomics of OpenCL C 2.0 order other accesses, unless they are given memory_order_relaxed. */
static bool is_ordering_atomic(const struct node *call)
{
    const char *name = node_name(call);
    int64_t order = -1;

    for (unsigned i = call->children->len; i-- > 2;)
        if (strstr(from_clang(clang_getTypeSpelling(child(call, i)->type)), "memory_order"))
            node_constant(child(call, i), &order);
    return order != RELAXED &&
           g_regex_match_simple("^atomic_(load|exchange|compare|fetch|flag_test)", name, 0, 0);
}

/* ---- A *guess* is a compare-and-exchange's expected value. Reading a stale guess is harmless. */

static bool keeps_bits(const struct node *node)
{
    return node->form == FORM_TRANSPARENT || node->form == FORM_CAST ||
           node->form == FORM_ADDRESS ||
           (node->form == FORM_CALL && g_str_has_prefix(node_name(node), "as_"));
}

/* Marks the expression's variable, if it has one, as a guess. Returns whether the mark is new. */
static bool add_guess(struct function *function, struct node *value)
{
    while (keeps_bits(value) || value->form == FORM_DOT)
        value = last_child(value);
    if (value->form == FORM_DEREFERENCE && stripped(child(value, 0))->form == FORM_CAST)
        return add_guess(function, child(value, 0));
    if (!value->declaration || g_ptr_array_find(function->guesses, value->declaration, NULL))
        return false;
    g_ptr_array_add(function->guesses, value->declaration);
    return true;
}

bool is_guess(const struct function *function, const struct node *value)
{
    while (keeps_bits(value->parent))
        value = value->parent;
    struct node *user = value->parent;

    if (user->form == FORM_CALL)
        return strstr(node_name(user), "cmpxchg") && value == child(user, 2);
    return g_ptr_array_find(function->guesses,
                            user->form == FORM_ASSIGNMENT ? root_variable(child(user, 0)) : user,
                            NULL);
}

/* ---- The survey */

static void survey_built_in(const struct scope *scope, const struct node *call)
{
    struct function *function = scope->function;
    const char *name = node_name(call);

    scope->program->has_copies |= is_async_copy(call);
    function->has_sub_group_barriers |= is_sub_group_barrier(call);
    scope->program->has_sub_group_barriers |= function->has_sub_group_barriers;
    function->has_votes |= is_named(call, "wait_group_events");
    function->has_fence |= g_str_has_suffix(name, "mem_fence") || strstr(name, "work_item_fence");
    if (!g_str_has_prefix(name, "atom") || !child(call, 1) ||
        child(call, 1)->shape != SHAPE_POINTER)
        return;
    scope->program->has_atomics = true;
    if (!node_is_whole_statement(call)) {
        function->has_signal = true;
        function->has_fence |= is_ordering_atomic(call);
    }
    if ((strstr(name, "cmpxchg") || strstr(name, "compare_exchange")) && child(call, 2))
        add_guess(function, child(call, 2));
}

/* Marks the variables that are copied to a guess as guesses too. Returns whether any was new. */
static bool trace_guesses(struct function *function, struct node *node)
{
    struct node *source = node->form == FORM_ASSIGNMENT ? child(node, 1) : node->initialiser;
    bool has_found = source && is_guess(function, source) && add_guess(function, source);

    FOR_EACH(struct node, each, node->children)
        has_found |= trace_guesses(function, each);
    return has_found;
}

static void survey(const struct scope *scope, struct node *node)
{
    const struct function *callee =
        node->form == FORM_CALL ? program_function(scope->program, node) : NULL;

    if (node->form == FORM_UNEVALUATED ||
        (scope->function->synchronises && is_dead_arm(scope->unit, node)))
        return;
    FOR_EACH(struct node, each, node->children)
        survey(scope, each);
    if (callee ? callee->barriers->len : is_group_call(node))
        g_ptr_array_add(scope->function->barriers, node);
    if (!callee && node->form == FORM_CALL)
        survey_built_in(scope, node);
    scope->function->has_signal |=
        node_is_indirection(node) && clang_isVolatileQualifiedType(node->type);
    scope->function->has_fence |= node->kind == CXCursor_AsmStmt &&
                                  g_regex_match_simple("membar|fence", text_of(scope, node), 0, 0);
}

void survey_function(const struct scope *scope)
{
    struct node *body = last_child(scope->function->definition);

    survey(scope, body);
    find_volatile_updates(body);
    while (scope->function->guesses->len && trace_guesses(scope->function, body))
        continue;
}

const struct node *first_barrier(const struct function *function, const struct node *node)
{
    FOR_EACH(const struct node, call, function->barriers)
        if (node->begin <= call->begin && call->end <= node->end)
            return call;
    return NULL;
}

struct rewrite_phase phase_at(const struct function *function, const struct node *node)
{
    struct rewrite_phase phase = {0};

    FOR_EACH(const struct node, call, function->barriers) {
        int64_t flags = LOCAL_FENCE | GLOBAL_FENCE;
        if (call->end > node->begin || (is_group_call(call) && !is_barrier(call)))
            continue;
        if (is_barrier(call) && child(call, 1))
            node_constant(child(call, 1), &flags);
        phase.barriers++;
        phase.local_fences += (flags & LOCAL_FENCE) != 0;
        phase.global_fences += (flags & GLOBAL_FENCE) != 0;
    }
    for (; node && function->barriers->len; node = node->parent)
        if (node_is_loop(node) && has_barrier(function, node))
            phase.loop = node->begin + 1;
    return phase;
}

/* Constant flags have to stay constant for some drivers. */
const char *emit_barrier(struct scope *scope, struct node *call)
{
    if ((!is_barrier(call) && !is_sub_group_barrier(call)) || !child(call, 1))
        return NULL;
    struct splice splice = splice_begin(scope, call);
    const char *flags = emit_value(scope, child(call, 1)).text;
    const char *declaration = "";

    if (!node_constant(child(call, 1), &(int64_t){0})) {
        const char *name = new_name(scope);
        declaration = format("uint %s = (%s); ", name, flags);
        flags = name;
    }
    splice_replace(&splice, child(call, 1), format("(%s) | VGCL_FENCES", flags));
    if (child(call, 2))
        splice_replace(&splice, child(call, 2), emit_value(scope, child(call, 2)).text);
    return format(OPEN "%sVGCL_PASS%s_BARRIER(%s) %s" CLOSE, declaration,
                  is_barrier(call) ? "" : "_SUB_GROUP", flags, splice_end(&splice, call));
}

bool jumps_over_barrier(const struct function *function, const struct node *jump)
{
    struct span span = jump_span(jump);

    return has_barrier(function, &(struct node){.begin = span.begin, .end = span.end});
}

const char *emit_exit(const struct scope *scope, const struct node *jump)
{
    if (!jumps_over_barrier(scope->function, jump))
        return "goto vgcl_end;";
    return format("%sVGCL_MEET(%u) return;", scope->has_slot ? "VGCL_LEAVE; " : "", jump->begin);
}

const char *with_meeting(const struct scope *scope, const struct node *block, const char *text)
{
    bool is_body = block->parent->kind == CXCursor_FunctionDecl;

    if (block->parent->kind == CXCursor_StmtExpr ||
        !(has_barrier(scope->function, block) ||
          (is_body && scope->function->barriers->len + scope->has_slot)))
        return text;
    return format("%.*s %s%sVGCL_MEET(%u) }", (int)strlen(text) - 1, text,
                  is_body ? "vgcl_end:; " : "", is_body && scope->has_slot ? "VGCL_LEAVE; " : "",
                  block->end);
}

static const char *with_bypasses(const struct branch *branch, const char *condition)
{
    for (int outcome = 0; outcome <= 1; outcome++)
        for (guint i = 0; i < branch->bypasses[outcome]->len; i++)
            condition = format(" vgcl_bypass(vgcl, %s, %d, %u)", condition, outcome,
                               g_array_index(branch->bypasses[outcome], unsigned, i));
    return condition;
}

static const char *with_deferred(const struct scope *scope, const struct node *statement,
                                 const char *text)
{
    text = format("%s; vgcl_after_%u:", text, statement->begin);
    FOR_EACH(const struct node, jump, statement->branch->deferred) {
        g_string_append_printf(scope->ranges, "bool vgcl_jumps_%u = false; ", jump->begin);
        text = format("%s if (vgcl_jumps_%u = vgcl_vote(vgcl, vgcl_jumps_%u, %s)) { vgcl_jumps_%u "
                      "= false; %s; }",
                      text, jump->begin, jump->begin, jump->branch->vote, jump->begin,
                      jump->kind == CXCursor_ReturnStmt ? emit_exit(scope, jump)
                                                        : text_of(scope, jump));
    }
    return text;
}

const char *with_branch(struct scope *scope, struct node *node, const char *text)
{
    const struct branch *branch = node->branch;

    if (node->bypass_checks)
        text = format(" __extension__ (({ VGCL_GATHER %s}), %s)", node->bypass_checks, text);
    if (!branch)
        return text;
    if (branch->deferred->len)
        return with_deferred(scope, node, text);
    if (branch->deferred_to)
        return format("do { vgcl_jumps_%u = true; goto vgcl_after_%u; } while (0)", node->begin,
                      branch->deferred_to->begin);
    if (is_jump(node))
        return format(" if (!%s) ; else %s", with_bypasses(branch, "true"), text);
    if (node->parent->kind == CXCursor_SwitchStmt)
        return format("(%s)vgcl_vote(vgcl, (%s), %s)", value_type(scope, node), text, branch->vote);
    text = format("!!(%s)", text);
    return with_bypasses(
        branch, branch->vote ? format(" vgcl_vote(vgcl, %s, %s)", text, branch->vote) : text);
}
