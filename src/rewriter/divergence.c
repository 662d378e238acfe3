/* SPDX-License-Identifier: MIT */
/*
 * Finds the conditions that may cause barrier divergence, where only some of a group's work-items
 * reach a barrier. There are three ways to check for it at run time.
 *
 * If the whole group evaluates a condition, and one outcome surely leads to a barrier, the group
 * *votes* on the condition.
 *
 * A jump from deeper inside a statement is *deferred* to the end of that statement, where the whole
 * group is present to vote.
 *
 * Anywhere else, each work-item counts the times that it takes a *bypass*, a path round a barrier,
 * and the barrier compares the counts.
 */
#include "rewriter/barriers.h"

#include "rewriter/control.h"

#include <string.h>

struct walk {
    struct scope scope;
    GArray *bypassed; /* of struct span: where some of the group may be missing */
};

static const struct function *callee_of(const struct scope *scope, const struct node *node)
{
    return node->form == FORM_CALL ? program_function(scope->program, node) : NULL;
}

static bool has_jump_out(const struct node *node, const struct node *whole)
{
    FOR_EACH(const struct node, each, node->children)
        if (has_jump_out(each, whole))
            return true;
    return is_jump(node) && !node_is_within(jump_target(node), whole);
}

/* The first barrier that running the node surely leads to, or NULL. Loops count as entered. */
static const struct node *sure_barrier(const struct scope *scope, const struct node *node)
{
    const struct function *callee = callee_of(scope, node);
    struct choice choice = choice_of(scope->unit, node);
    bool is_open =
        choice.condition && !node_is_loop(node) &&
        (node->kind == CXCursor_SwitchStmt || !node_constant(choice.condition, &(int64_t){0}));

    if (!has_barrier(scope->function, node) || is_dead_arm(scope->unit, node))
        return NULL;
    FOR_EACH(const struct node, each, node->children) {
        const struct node *found = sure_barrier(scope, each);
        if (found || is_open || (has_jump_out(each, each) && !is_dead_arm(scope->unit, each)))
            return found;
    }
    return (callee ? callee->has_sure_barrier : is_group_call(node)) ? node : NULL;
}

/* Returns the jump that the arm always ends in, or NULL. */
static const struct node *sure_jump(const struct node *arm)
{
    if (!arm || arm->kind != CXCursor_CompoundStmt)
        return arm && is_jump(arm) ? arm : NULL;
    FOR_EACH(const struct node, each, arm->children)
        if (has_jump_out(each, each))
            return sure_jump(each);
    return NULL;
}

static bool is_varying_choice(const struct scope *scope, const struct node *node)
{
    const struct node *condition = choice_of(scope->unit, node).condition;

    return condition && !is_uniform(condition);
}

/*
 * Returns the barrier that surely follows the statement before the end of `target` or of a loop's
 * iteration, or NULL.
 */
static const struct node *sure_barrier_after(const struct scope *scope, const struct node *node,
                                             const struct node *target)
{
    for (; node != target && !node_is_loop(node->parent); node = node->parent)
        FOR_EACH(const struct node, each, node->parent->children) {
            if (node->parent->kind != CXCursor_CompoundStmt || each->begin < node->end)
                continue;
            const struct node *found = sure_barrier(scope, each);
            if (found || (has_jump_out(each, each) && !is_varying_choice(scope, each)))
                return found;
        }
    return NULL;
}

/* Returns the barrier that this outcome surely leads to and the other would not, or NULL. */
static const struct node *barrier_behind(const struct scope *scope, const struct node *node,
                                         bool outcome)
{
    struct choice choice = choice_of(scope->unit, node);
    const struct node *arm = choice.arms[outcome];
    const struct node *found = arm ? sure_barrier(scope, arm) : NULL;
    const struct node *jump =
        node->kind == CXCursor_IfStmt ? sure_jump(choice.arms[!outcome]) : NULL;

    if (node->kind == CXCursor_SwitchStmt)
        return arm && clang_Type_getSizeOf(choice.condition->type) <= 4
                   ? first_barrier(scope->function, arm)
                   : NULL;
    if (found || !jump || jump->kind == CXCursor_GotoStmt || (arm && has_jump_out(arm, arm)))
        return found;
    return sure_barrier_after(scope, node, jump_target(jump));
}

static unsigned site_of(const struct scope *scope, const struct node *node)
{
    return site_at(scope, node, (struct rewrite_site){0});
}

static struct branch *branch_of(struct node *node)
{
    if (!node->branch) {
        node->branch = g_new0(struct branch, 1);
        node->branch->deferred = g_ptr_array_new();
        node->branch->bypasses[0] = g_array_new(FALSE, FALSE, sizeof(unsigned));
        node->branch->bypasses[1] = g_array_new(FALSE, FALSE, sizeof(unsigned));
    }
    return node->branch;
}

/* Returns the condition of the `if` whose arm always ends in the jump, or else the jump itself. */
static struct node *cause_of(struct node *jump)
{
    struct node *arm = jump;

    while (arm->parent->kind == CXCursor_CompoundStmt && sure_jump(arm->parent) == jump)
        arm = arm->parent;
    return arm->parent->kind == CXCursor_IfStmt ? child(arm->parent, 0) : jump;
}

static bool add_vote(const struct scope *scope, const struct node *node, struct node *condition)
{
    for (int outcome = 1; outcome >= 0; outcome--) {
        const struct node *barrier = barrier_behind(scope, node, outcome);
        if (!barrier)
            continue;
        branch_of(condition)->vote =
            format("%d, %u, %u", outcome, site_of(scope, barrier), site_of(scope, condition));
        scope->function->has_votes = true;
        return true;
    }
    return false;
}

static void list_jumps_out(struct node *node, const struct node *whole, GPtrArray *jumps)
{
    if (is_jump(node) && !node_is_within(jump_target(node), whole))
        g_ptr_array_add(jumps, node);
    FOR_EACH(struct node, each, node->children)
        list_jumps_out(each, whole, jumps);
}

/* Defers all of the statement's jumps, or none. */
static void defer_jumps(const struct scope *scope, struct node *statement)
{
    g_autoptr(GPtrArray) jumps = g_ptr_array_new();

    if (statement->parent->kind != CXCursor_CompoundStmt || !clang_isStatement(statement->kind) ||
        has_barrier(scope->function, statement))
        return;
    list_jumps_out(statement, statement, jumps);
    FOR_EACH(const struct node, jump, jumps)
        if (jump->kind == CXCursor_GotoStmt || child(jump, 0) ||
            !sure_barrier_after(scope, statement, jump_target(jump)))
            return;
    FOR_EACH(struct node, jump, jumps) {
        const struct node *barrier = sure_barrier_after(scope, statement, jump_target(jump));
        branch_of(jump)->vote =
            format("0, %u, %u", site_of(scope, barrier), site_of(scope, cause_of(jump)));
        jump->branch->deferred_to = statement;
        g_ptr_array_add(branch_of(statement)->deferred, jump);
        scope->function->has_votes = true;
    }
}

/* Makes each barrier in the span check bypass `index`. Returns whether the span has a barrier. */
static bool guard_barriers(const struct scope *scope, struct span span, unsigned index,
                           unsigned site)
{
    bool has_any = false;

    FOR_EACH(struct node, call, scope->function->barriers) {
        struct function *callee = program_function(scope->program, call);
        if (call->begin < span.begin || call->begin >= span.end)
            continue;
        has_any = true;
        if (callee) {
            guard_barriers(&(struct scope){scope->program, callee->unit, .function = callee},
                           (struct span){0, G_MAXUINT}, index, site);
            continue;
        }
        const char *check =
            format("VGCL_CHECK_BYPASS(%u, %u, %u) ", index, site_of(scope, call), site);
        if (!call->bypass_checks || !strstr(call->bypass_checks, check))
            call->bypass_checks =
                format("%s%s", call->bypass_checks ? call->bypass_checks : "", check);
    }
    return has_any;
}

/* `node` is a jump over the span, or a condition that bypasses the span on this outcome. */
static bool add_bypass(const struct scope *scope, struct node *node, bool outcome, struct span span)
{
    unsigned index = scope->program->bypass_count;

    if (!guard_barriers(scope, span, index, site_of(scope, node)))
        return false;
    g_array_append_val(branch_of(node)->bypasses[outcome], index);
    scope->program->bypass_count++;
    scope->function->has_votes = true;
    return true;
}

/*
 * POCL drops a branch that its first work-item does not take, so the bypass is counted in the
 * branch's condition.
 */
static void bypass_by_jump(const struct walk *walk, struct node *jump)
{
    struct node *cause = cause_of(jump);
    struct span span = jump_span(jump);

    if (add_bypass(&walk->scope, cause,
                   cause == jump || node_is_within(jump, child(cause->parent, 1)), span))
        g_array_append_val(walk->bypassed, span);
}

static bool may_be_divergent(const struct walk *walk, const struct node *node)
{
    for (guint i = 0; i < walk->bypassed->len; i++) {
        struct span span = g_array_index(walk->bypassed, struct span, i);
        if (span.begin <= node->begin && node->begin < span.end)
            return true;
    }
    return walk->scope.function->may_be_divergent;
}

/* `split` is the innermost choice around the node that the group may disagree on, or NULL. */
static void visit(const struct walk *walk, struct node *node, const struct node *split)
{
    const struct scope *scope = &walk->scope;
    struct choice choice = choice_of(scope->unit, node);
    bool is_whole = !split && !may_be_divergent(walk, node);
    bool splits = choice.condition && !is_uniform(choice.condition) &&
                  !(is_whole && add_vote(scope, node, choice.condition));

    if (is_dead_arm(scope->unit, node))
        return;
    if (splits && is_whole)
        defer_jumps(scope, node);
    for (int arm = 0; splits && node->kind != CXCursor_SwitchStmt && arm <= 1; arm++)
        if (choice.arms[arm] && has_barrier(scope->function, choice.arms[arm]))
            add_bypass(scope, choice.condition, !arm,
                       (struct span){choice.arms[arm]->begin, choice.arms[arm]->end});
    if (is_jump(node) && !node->branch && split && node_is_within(split, jump_target(node)))
        bypass_by_jump(walk, node);
    if (callee_of(scope, node))
        program_function(scope->program, node)->may_be_divergent |= !is_whole;
    FOR_EACH(struct node, each, node->children)
        visit(walk, each,
              splits && (each != choice.condition || node_is_loop(node)) ? node : split);
}

void find_divergence(struct program *program)
{
    g_autoptr(GPtrArray) order = program_callees_first(program);

    FOR_EACH(struct function, function, order) {
        struct scope scope = {program, function->unit, .function = function};
        survey_function(&scope);
        function->has_sure_barrier = sure_barrier(&scope, last_child(function->definition));
    }
    for (guint i = order->len; i-- > 0;) {
        struct function *function = order->pdata[i];
        g_autoptr(GArray) bypassed = g_array_new(FALSE, FALSE, sizeof(struct span));
        if (!function->barriers->len)
            continue;
        find_varying(function);
        visit(&(struct walk){{program, function->unit, .function = function}, bypassed},
              last_child(function->definition), NULL);
    }
}
