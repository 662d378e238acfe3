/* SPDX-License-Identifier: MIT */
/*
 * Instruments calls of the OpenCL C built-ins that take pointers. A call that would access memory
 * out of range is skipped.
 */
#include "rewriter/barriers.h"
#include "rewriter/events.h"
#include "rewriter/shadows.h"

#include <stdlib.h>
#include <string.h>

#define MOST_ARGUMENTS 8
#define UPDATES (REWRITE_READS | REWRITE_WRITES)

struct call {
    struct scope *scope;
    struct node *node;
    const char *name;
    struct argument arguments[MOST_ARGUMENTS];
    unsigned count;

    const char *condition; /* when to make the call; NULL for always */
    const char *instead;   /* its result if it is skipped; NULL for zero */

    /* Shadow hooks that run before and after a call that is made. `after` may use `result`. */
    const char *before;
    const char *after;
    const char *result;
};

/* Describes an access to the element at `pointer`, which derives from argument `index`. */
static struct touch touch_of(const struct call *call, unsigned index, const char *pointer,
                             unsigned uses)
{
    const struct argument *argument = &call->arguments[index];
    CXType type = node_pointee(argument->node);

    return (struct touch){call->node, &argument->value, pointer, type, type, NULL, uses};
}

/* `value` is as for shadow_write(). */
static void shadow_plainly(struct call *call, unsigned index, struct touch touch, const char *value)
{
    if (points_to_shadowed(call->arguments[index].node))
        call->before = touch.uses & REWRITE_WRITES ? shadow_write(call->scope, touch, value)
                                                   : shadow_read(call->scope, touch);
}

/* Returns the check of `count` elements that start `skipped` elements past argument `index`. */
static const char *check_elements(const struct call *call, unsigned index, const char *skipped,
                                  const char *count, unsigned aligned, unsigned uses)
{
    const struct argument *argument = &call->arguments[index];
    const char *name = argument->text;

    return emit_check(call->scope, call->node,
                      (struct check){&argument->value, format("%s + %s", name, skipped),
                                     format("(ulong)%s * sizeof *%s", count, name),
                                     aligned ? format("%u * sizeof *%s", aligned, name)
                                             : format("__alignof__(*%s)", name),
                                     uses, node_pointee(argument->node)});
}

static const char *check_one(const struct call *call, unsigned index, unsigned uses)
{
    return check_elements(call, index, "0", "1", 0, uses);
}

/*
 * For vload and vstore, whose last arguments are the offset and the pointer. An aligned vector of
 * three elements takes the room of four.
 */
static void check_vector(struct call *call, unsigned uses)
{
    const char *digits = strpbrk(call->name, "123456789");
    unsigned count = digits ? (unsigned)strtoul(digits, NULL, 10) : 1;
    bool is_aligned = strstr(call->name, "a_half");
    unsigned stride = count + (is_aligned && count == 3);
    unsigned last = call->count - 1;
    const char *skipped = format("(size_t)%s * %u", call->arguments[last - 1].text, stride);
    struct touch touch =
        touch_of(call, last, format("%s + %s", call->arguments[last].text, skipped), uses);

    call->condition =
        check_elements(call, last, skipped, format("%u", count), is_aligned ? stride : 0, uses);
    touch.size = format("%lld", count * clang_Type_getSizeOf(touch.type));
    shadow_plainly(call, last, touch,
                   strstr(call->name, "_half") ? NULL : format("&%s", call->arguments[0].text));
}

/* Returns the call's role in races.cl. A failed exchange only reads, and so does adding 0. */
static const char *role_of_atomic(const struct call *call, unsigned uses)
{
    int64_t operand = 1;

    if (strstr(call->name, "cmpxchg"))
        return format("%s == %s ? VGCL_ATOMIC_STORE : VGCL_ATOMIC_LOAD", call->result,
                      call->arguments[1].text);
    if (strstr(call->name, "compare_exchange"))
        return format("%s ? VGCL_ATOMIC_STORE : VGCL_ATOMIC_LOAD", call->result);
    if (uses == REWRITE_WRITES || g_regex_match_simple("xchg|exchange|flag", call->name, 0, 0))
        return "VGCL_ATOMIC_STORE";
    if (call->count > 1 && g_regex_match_simple("_(add|sub|x?or)", call->name, 0, 0))
        node_constant(call->arguments[1].node, &operand);
    return uses == REWRITE_READS || !operand ? "VGCL_ATOMIC_LOAD" : "VGCL_ATOMIC_UPDATE";
}

/* A skipped compare-and-exchange appears to succeed, so that a retry loop around it ends. */
static void check_atomic(struct call *call, unsigned uses)
{
    bool only_stores = node_is_whole_statement(call->node) &&
                       g_regex_match_simple("^atom(ic)?_(xchg|exchange)", call->name, 0, 0);
    struct touch touch = touch_of(call, 0, call->arguments[0].text,
                                  (only_stores ? REWRITE_WRITES : uses) | REWRITE_ATOMIC);

    call->condition = check_one(call, 0, uses);
    call->after = shadow_atomic(call->scope, touch, role_of_atomic(call, uses));
    if (strstr(call->name, "cmpxchg")) {
        call->instead = call->arguments[1].text;
    } else if (strstr(call->name, "compare_exchange")) {
        call->condition = format("%s && %s", call->condition, check_one(call, 1, UPDATES));
        call->instead = "true";
    }
}

static void check_last(struct call *call, unsigned uses)
{
    unsigned last = call->count - 1;

    call->condition = check_one(call, last, uses);
    shadow_plainly(call, last, touch_of(call, last, call->arguments[last].text, uses), NULL);
}

/*
 * The whole group must make an asynchronous copy and needs its event, so a bad copy is not skipped:
 * it is made with a count of 0.
 */
static void check_copy(struct call *call, G_GNUC_UNUSED unsigned uses)
{
    const char *count = call->arguments[2].text;
    const char *index = new_name(call->scope);
    const char *allowed = new_name(call->scope);
    const char *sides[2];
    struct touch touches[2];

    for (unsigned i = 0; i < 2; i++) {
        unsigned use = i ? REWRITE_READS : REWRITE_WRITES;
        bool is_strided =
            strstr(call->name, "strided") &&
            clang_getAddressSpace(node_pointee(call->arguments[i].node)) == SPACE_GLOBAL;
        const char *stride = is_strided ? call->arguments[3].text : "1";
        sides[i] = check_elements(call, i, "0", format("(((ulong)%s - 1) * %s + 1)", count, stride),
                                  0, use);
        touches[i] =
            touch_of(call, i, format("%s + %s * %s", call->arguments[i].text, index, stride),
                     use | REWRITE_ASYNCHRONOUS);
    }
    /* POCL miscompiles the kernel if it can tell that the count is 0 or a constant. */
    call->before =
        format("VGCL_NOTE_COPY(%s, %s, %s, %u) volatile size_t %s = %s && (%s & %s) ? %s : 0; "
               "VGCL_FOR_SHARE(%s, %s) { %s} ",
               call->arguments[0].text, call->arguments[1].text, count,
               site_at(call->scope, call->node, (struct rewrite_site){0}), allowed, count, sides[0],
               sides[1], count, index, allowed,
               shadow_async_copy(call->scope, touches[0], touches[1],
                                 channel_of_copy(call->scope->function, call->node)));
    call->arguments[2].text = allowed;
}

/* The whole group passes the wait, even where a bad list of events is skipped. */
static void check_events(struct call *call, unsigned uses)
{
    const char *count = call->arguments[0].text;

    call->condition = format("(({ VGCL_PASS_WAIT(%u, %u) }), !%s || %s)",
                             channels_of_wait(call->scope->function, call->node),
                             site_at(call->scope, call->node, (struct rewrite_site){0}), count,
                             check_elements(call, 1, "0", count, 0, uses));
}

static const struct family {
    const char *pattern;
    unsigned least_arguments;
    unsigned uses;
    void (*check)(struct call *call, unsigned uses); /* NULL if it accesses nothing */
} families[] = {
    {"^vload(a?_half)?\\d*$", 2, REWRITE_READS, check_vector},
    {"^vstore(a?_half)?\\d*(_rt.)?$", 3, REWRITE_WRITES, check_vector},
    {"^atomic_load", 1, REWRITE_READS, check_atomic},
    {"^atomic_(store|init|flag_clear)", 1, REWRITE_WRITES, check_atomic},
    {"^atom(ic)?_(cmpxchg|compare_exchange)", 3, UPDATES, check_atomic},
    {"^atom(ic)?_", 1, UPDATES, check_atomic},
    {"^(fract|modf|frexp|remquo|sincos|lgamma_r|read_pipe)$", 2, REWRITE_WRITES, check_last},
    {"^write_pipe$", 2, REWRITE_READS, check_last},
    {"^async_work_group(_strided)?_copy$", 4, 0, check_copy},
    {"^wait_group_events$", 2, REWRITE_READS, check_events},
    {"^(printf|prefetch|get_fence|to_global|to_local|to_private)$", 1, 0, NULL},
};

static const struct family *family_of(const char *name, unsigned count)
{
    static GRegex *patterns[G_N_ELEMENTS(families)];

    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        if (!patterns[i])
            patterns[i] = g_regex_new(families[i].pattern, G_REGEX_RAW, 0, NULL);
        if (g_regex_match(patterns[i], name, 0, NULL) && count >= families[i].least_arguments)
            return &families[i];
    }
    return NULL;
}

/*
 * Evaluates the arguments into variables, and returns their declarations. Images, samplers and
 * events cannot be put in variables, but are always plain names. A constant may have to stay one.
 */
static const char *evaluate_arguments(struct call *call)
{
    g_autoptr(GString) declarations = g_string_new(NULL);
    int64_t constant = 0;

    for (unsigned i = 0; i < call->count; i++) {
        struct argument *argument = &call->arguments[i];
        struct node *node = argument->node = call->node->children->pdata[i + 1];
        argument->value = emit_value(call->scope, node);
        if (node->shape >= SHAPE_IMAGE || node_constant(node, &constant)) {
            argument->text = format("(%s)", argument->value.text);
            continue;
        }
        argument->text = new_name(call->scope);
        g_string_append_printf(declarations, "%s %s = (%s); ", value_type(call->scope, node),
                               argument->text, argument->value.text);
    }
    return format("%s", declarations->str);
}

static const char *checked_call(const struct call *call, const char *declarations)
{
    struct splice splice = splice_begin(call->scope, call->node);

    for (unsigned i = 0; i < call->count; i++)
        splice_replace(&splice, call->arguments[i].node, call->arguments[i].text);
    const char *text = splice_end(&splice, call->node);
    if (*call->after && call->node->shape != SHAPE_VOID)
        text = format(OPEN "%s %s = %s; %s%s" CLOSE, value_type(call->scope, call->node),
                      call->result, text, call->after, call->result);
    else if (*call->before || *call->after)
        text = format(OPEN "%s%s%s" CLOSE, call->before, call->after, text);
    if (call->condition && call->node->shape == SHAPE_VOID)
        text = format("if (%s) %s", call->condition, text);
    else if (call->condition && call->instead)
        text = format("(%s)(%s ? %s : %s)", value_type(call->scope, call->node), call->condition,
                      text, call->instead);
    else if (call->condition)
        text = or_zero(call->scope, call->node, call->condition, text);
    return format(OPEN "%s%s" CLOSE, declarations, text);
}

static bool takes(const struct node *call, enum shape shape)
{
    for (unsigned i = 1; i < call->children->len; i++)
        if (child(call, i)->shape == shape)
            return true;
    return false;
}

/* For a built-in that needs no check. to_global() and its like keep their argument's range. */
static struct value emit_harmless(struct scope *scope, struct node *node)
{
    if (node->shape != SHAPE_POINTER || node->children->len != 2)
        return (struct value){.text = emit_children(scope, node)};
    struct value value = emit_value(scope, child(node, 1));
    value.text = with_part(scope, node, child(node, 1), value.text);
    value.is_null = false;
    return value;
}

static struct value emit_unknown(struct scope *scope, struct node *node)
{
    struct splice splice = splice_begin(scope, node);

    add_gap(scope, node, node_name(node));
    for (unsigned i = 1; i < node->children->len; i++)
        splice_replace(&splice, child(node, i), emit_escaping(scope, child(node, i)));
    return (struct value){.text = splice_end(&splice, node)};
}

struct value emit_built_in(struct scope *scope, struct node *node)
{
    struct call call = {
        scope,        node,        node_name(node),          .count = node->children->len - 1,
        .before = "", .after = "", .result = new_name(scope)};
    const char *barrier = emit_barrier(scope, node);
    bool has_image = takes(node, SHAPE_IMAGE);
    const struct family *family =
        takes(node, SHAPE_POINTER) ? family_of(call.name, call.count) : NULL;

    node->is_covered = true;
    if (barrier)
        return (struct value){.text = barrier};
    if (family ? !family->check
               : (!has_image && !takes(node, SHAPE_POINTER)) ||
                     g_str_has_prefix(call.name, "get_image_"))
        return emit_harmless(scope, node);
    if (call.count > MOST_ARGUMENTS || (!family && takes(node, SHAPE_POINTER)))
        return emit_unknown(scope, node);
    const char *declarations = evaluate_arguments(&call);
    if (family)
        family->check(&call, family->uses);
    else
        call.condition = check_image_call(scope, node, call.arguments, call.count);
    return (struct value){.text = checked_call(&call, declarations)};
}
