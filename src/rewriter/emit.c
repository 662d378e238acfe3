/* SPDX-License-Identifier: MIT */
/* The pieces of text that all passes need. */
#include "rewriter/emit.h"

#include "rewriter/barriers.h"

const char *text_of(const struct scope *scope, const struct node *node)
{
    return format("%.*s", (int)(node->end - node->begin), scope->unit->text + node->begin);
}

struct splice splice_begin(const struct scope *scope, const struct node *node)
{
    return (struct splice){scope, g_string_new(NULL), node->begin};
}

static void copy_up_to(struct splice *splice, unsigned end)
{
    if (end > splice->at)
        g_string_append_len(splice->text, splice->scope->unit->text + splice->at, end - splice->at);
    splice->at = MAX(splice->at, end);
}

/* All nodes from one of OpenCL's own macros share that macro's text, which is emitted only once. */
void splice_replace(struct splice *splice, const struct node *part, const char *text)
{
    if (part->begin < splice->at)
        return;
    copy_up_to(splice, part->begin);
    g_string_append(splice->text, text);
    splice->at = part->end;
}

const char *splice_end(struct splice *splice, const struct node *node)
{
    copy_up_to(splice, node->end);
    const char *text = format("%s", splice->text->str);
    g_string_free(splice->text, TRUE);
    return text;
}

const char *with_part(const struct scope *scope, const struct node *node, const struct node *part,
                      const char *text)
{
    struct splice splice = splice_begin(scope, node);

    splice_replace(&splice, part, text);
    return splice_end(&splice, node);
}

const char *with_operands(const struct scope *scope, const struct node *node, const char *left,
                          const char *right)
{
    struct splice splice = splice_begin(scope, node);

    splice_replace(&splice, child(node, 0), left);
    if (right)
        splice_replace(&splice, child(node, 1), right);
    return splice_end(&splice, node);
}

const char *plain(struct scope *scope, struct node *node)
{
    bool was_plain = scope->is_plain;

    scope->is_plain = true;
    const char *text = emit_node(scope, node);
    scope->is_plain = was_plain;
    return text;
}

/* The comma operator drops qualifiers and decays an array, without promoting integers. */
const char *value_type(struct scope *scope, struct node *node)
{
    return format("__typeof__((0, %s))", plain(scope, node));
}

const char *address_type(struct scope *scope, struct node *node)
{
    return format("__typeof__(&(%s))", plain(scope, node));
}

const char *or_zero(struct scope *scope, struct node *node, const char *condition, const char *text)
{
    const char *type = value_type(scope, node);

    /* The conditional operator does not accept events. */
    if (node->shape == SHAPE_OPAQUE) {
        const char *name = new_name(scope);
        return format(OPEN "%s %s = 0; if (%s) %s = %s; %s" CLOSE, type, name, condition, name,
                      text, name);
    }
    if (node->shape == SHAPE_RECORD)
        return format("%s ? %s : (%s){}", condition, text, type);
    if (node->shape == SHAPE_INTEGER || node->shape == SHAPE_FLOAT)
        return format("(%s)(%s ? %s : 0)", type, condition, text);
    return format("%s ? %s : (%s)0", condition, text, type);
}

const char *new_name(struct scope *scope)
{
    return format("vgcl_%u", ++scope->names);
}

const char *new_range(struct scope *scope)
{
    const char *name = new_name(scope);

    g_string_append_printf(scope->ranges, "vgcl_range %s; ", name);
    return name;
}

unsigned site_at(const struct scope *scope, const struct node *node, struct rewrite_site site)
{
    site.phase = phase_at(scope->function, node);
    return program_site(scope->program, scope->unit, unit_line_at(scope->unit, node->begin),
                        scope->function->name, site);
}

void add_gap(const struct scope *scope, const struct node *node, const char *what)
{
    const char *place = line_describe(unit_line_at(scope->unit, node->begin));

    array_add_once(scope->function->gaps, g_intern_string(format("%s at %s", what, place)));
}
