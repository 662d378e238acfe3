/* SPDX-License-Identifier: MIT */
/* Calls of the program's own functions, which pass ranges beside their pointers. */
#include "rewriter/emit.h"

/* A kernel takes each range in the form that the host gives it. */
static const char *pass_to_kernel(struct scope *scope, struct node *argument,
                                  const struct value *value, GString *hidden)
{
    const char *range = range_of(scope, value);

    if (argument->shape != SHAPE_POINTER || value->is_null) {
        g_string_append_printf(hidden, ", vgcl_pack(0, 0, %s) VGCL_MORE_ARGUMENTS(%s)", range,
                               range);
        return value->text;
    }
    const char *name = new_name(scope);
    const char *extent = new_name(scope);
    g_string_append_printf(scope->ranges, "ulong2 %s; ", extent);
    g_string_append_printf(hidden, ", %s VGCL_MORE_ARGUMENTS(%s)", extent, range);
    return format(OPEN "%s %s = (%s); %s = vgcl_pack(VGCL_WHERE(%s), %s); %s" CLOSE,
                  value_type(scope, argument), name, value->text, extent, name, range, name);
}

static const char *emit_argument(struct scope *scope, const struct function *callee, unsigned index,
                                 struct node *argument, GString *hidden)
{
    g_autoptr(GPtrArray) parameters = parameters_of(callee->definition);
    const struct node *parameter = index < parameters->len ? parameters->pdata[index] : NULL;

    if (!parameter || !has_range(parameter))
        return emit_node(scope, argument);
    if (scope->is_plain) {
        g_string_append(hidden, callee->is_kernel ? ", (ulong2)0 VGCL_MORE_ARGUMENTS(" NULL_RANGE
                                                    ")"
                                                  : ", " NULL_RANGE);
        return emit_node(scope, argument);
    }
    struct value value = emit_value(scope, argument);
    flow_add_source(parameter->flow, value.flow);
    if (callee->is_kernel)
        return pass_to_kernel(scope, argument, &value, hidden);
    g_string_append_printf(hidden, ", %s", range_of(scope, &value));
    return value.text;
}

struct value emit_call(struct scope *scope, struct node *call)
{
    const struct function *callee = program_function(scope->program, call);

    if (!callee)
        return scope->is_plain ? (struct value){.text = emit_children(scope, call)}
                               : emit_built_in(scope, call);
    g_autoptr(GString) hidden = g_string_new(call->children->len > 1 ? ", " : "");
    struct splice splice = splice_begin(scope, call);
    struct value value = {.flow = callee->result};

    if (callee->is_kernel)
        g_string_append(hidden, scope->is_plain ? "0 VGCL_LAUNCH_ARGUMENTS(0)"
                                                : "vgcl->report VGCL_LAUNCH_ARGUMENTS(vgcl)");
    else
        g_string_append(hidden, scope->is_plain ? "0" : "vgcl");
    for (unsigned i = 1; i < call->children->len; i++)
        splice_replace(&splice, child(call, i),
                       emit_argument(scope, callee, i - 1, child(call, i), hidden));
    if (call->shape == SHAPE_POINTER && scope->is_plain)
        g_string_append(hidden, ", 0");
    else if (call->shape == SHAPE_POINTER)
        g_string_append_printf(hidden, ", &%s", value.range = new_range(scope));
    splice_replace(&splice, &(struct node){.begin = call->end - 1, .end = call->end - 1},
                   hidden->str);
    value.text = splice_end(&splice, call);
    if (value.range)
        value.text = format(" __extension__ (%s = " NULL_RANGE ", %s)", value.range, value.text);
    call->is_covered |= !scope->is_plain;
    return value;
}
