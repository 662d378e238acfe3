/* SPDX-License-Identifier: MIT */
#include "rewriter/program.h"

#include <string.h>

struct flow *flow_new(struct program *program)
{
    struct flow *flow = g_new0(struct flow, 1);

    flow->sources = g_ptr_array_new();
    g_ptr_array_add(program->flows, flow);
    return flow;
}

void flow_add_source(struct flow *flow, struct flow *source)
{
    if (flow && source && flow != source)
        array_add_once(flow->sources, source);
}

void flow_use(struct flow *flow, unsigned uses)
{
    if (flow)
        flow->uses |= uses;
}

static void pass_on(const struct flow *flow)
{
    unsigned uses = flow->uses;

    if (!flow->is_parameter && flow->sources->len > 1 && (uses & REWRITE_WRITES))
        uses = (uses & ~(unsigned)REWRITE_WRITES) | REWRITE_MAY_WRITE;
    FOR_EACH(struct flow, source, flow->sources)
        if (uses & ~source->uses) {
            source->uses |= uses;
            pass_on(source);
        }
}

void program_settle_flows(const struct program *program)
{
    FOR_EACH(const struct flow, flow, program->flows)
        pass_on(flow);
}

GPtrArray *parameters_of(const struct node *declaration)
{
    GPtrArray *parameters = g_ptr_array_new();

    FOR_EACH(struct node, each, declaration->children)
        if (each->kind == CXCursor_ParmDecl)
            g_ptr_array_add(parameters, each);
    return parameters;
}

static const char *usr_of(const struct node *node)
{
    return from_clang(clang_getCursorUSR(clang_getCursorReferenced(node->cursor)));
}

struct function *program_function(const struct program *program, const struct node *node)
{
    return g_hash_table_lookup(program->by_usr, usr_of(node));
}

/* libclang has no cursor kind for the kernel attribute, so the printed declaration is searched. */
static bool is_kernel(const struct node *definition)
{
    CXPrintingPolicy policy = clang_getCursorPrintingPolicy(definition->cursor);

    clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_TerseOutput, 1);
    const char *text = from_clang(clang_getCursorPrettyPrinted(definition->cursor, policy));
    clang_PrintingPolicy_dispose(policy);
    return g_regex_match_simple("\\b(__)?kernel\\b", text, G_REGEX_RAW, 0);
}

static void add_function(struct program *program, const struct unit *unit,
                         const struct node *definition)
{
    g_autoptr(GPtrArray) parameters = parameters_of(definition);
    struct function *function = program_function(program, definition);

    /* Each unit may have its own copy of an inline function. */
    if (!function) {
        function = g_new(struct function, 1);
        *function = (struct function){.name = node_name(definition),
                                      .number = program->functions->len,
                                      .is_kernel = is_kernel(definition),
                                      .definition = definition,
                                      .unit = unit,
                                      .barriers = g_ptr_array_new(),
                                      .guesses = g_ptr_array_new(),
                                      .parameters = g_ptr_array_new(),
                                      .result = flow_new(program),
                                      .callees = g_hash_table_new(NULL, NULL),
                                      .gaps = g_ptr_array_new()};
        g_ptr_array_add(program->functions, function);
        g_hash_table_insert(program->by_usr, (void *)usr_of(definition), function);
    }
    for (guint i = 0; i < parameters->len; i++) {
        struct node *parameter = parameters->pdata[i];
        if (i == function->parameters->len)
            g_ptr_array_add(function->parameters, flow_new(program));
        parameter->flow = function->parameters->pdata[i];
        parameter->flow->is_parameter = true;
    }
}

static bool is_collective(const char *name)
{
    return strcmp(name, "barrier") == 0 || strstr(name, "work_group_") ||
           strstr(name, "sub_group_") || strcmp(name, "wait_group_events") == 0;
}

bool program_synchronises(const struct program *program, const struct node *node)
{
    FOR_EACH(const struct node, each, node->children)
        if (program_synchronises(program, each))
            return true;
    if (node->form != FORM_CALL)
        return node->kind == CXCursor_AsmStmt;
    const struct function *callee = program_function(program, node);
    return callee ? callee->synchronises : is_collective(node_name(node));
}

static void add_calls(struct program *program, struct function *caller, const struct node *node)
{
    struct function *callee = node->form == FORM_CALL ? program_function(program, node) : NULL;

    if (node->form == FORM_CALL && strstr(node_name(node), "sub_group"))
        caller->has_sub_groups = true;
    if (callee) {
        g_hash_table_add(caller->callees, callee);
        callee->is_called = true;
    }
    FOR_EACH(const struct node, each, node->children)
        add_calls(program, caller, each);
}

static void find_synchronisation(const struct program *program)
{
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH(struct function, function, program->functions)
            if (!function->synchronises && program_synchronises(program, function->definition))
                changed = function->synchronises = true;
    }
}

static bool is_definition(const struct node *node)
{
    return node->kind == CXCursor_FunctionDecl && clang_isCursorDefinition(node->cursor);
}

static void mark_live(void *key, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *data)
{
    struct function *function = key;

    if (function->is_live)
        return;
    function->is_live = true;
    g_hash_table_foreach(function->callees, mark_live, NULL);
}

struct program *program_new(const GPtrArray *units, const GPtrArray *roots)
{
    struct program *program = g_new(struct program, 1);

    *program = (struct program){.by_usr = g_hash_table_new(NULL, NULL),
                                .functions = g_ptr_array_new(),
                                .flows = g_ptr_array_new(),
                                .numbered = g_string_new(NULL),
                                .numbers = g_hash_table_new(g_str_hash, g_str_equal)};
    for (guint i = 0; i < roots->len; i++)
        FOR_EACH(const struct node, node, ((struct node *)roots->pdata[i])->children) {
            if (is_definition(node))
                add_function(program, units->pdata[i], node);
            /* A unit can look up only the variables that it declares. */
            program->is_open |= node->kind == CXCursor_VarDecl && roots->len > 1;
        }
    FOR_EACH(const struct node, root, roots)
        FOR_EACH(const struct node, node, root->children)
            if (is_definition(node))
                add_calls(program, program_function(program, node), node);
    FOR_EACH(struct function, function, program->functions)
        if (function->is_kernel)
            mark_live(function, NULL, NULL);
    find_synchronisation(program);
    return program;
}

static void add_reach(GHashTable *reach, const struct function *function)
{
    GHashTableIter each;
    void *callee = NULL;

    if (!g_hash_table_add(reach, (void *)function))
        return;
    for (g_hash_table_iter_init(&each, function->callees);
         g_hash_table_iter_next(&each, &callee, NULL);)
        add_reach(reach, callee);
}

GPtrArray *program_reach(const struct program *program, const struct function *function)
{
    g_autoptr(GHashTable) reach = g_hash_table_new(NULL, NULL);
    GPtrArray *ordered = g_ptr_array_new();

    add_reach(reach, function);
    FOR_EACH(struct function, each, program->functions)
        if (g_hash_table_contains(reach, each))
            g_ptr_array_add(ordered, each);
    return ordered;
}

static void add_after_callees(const struct program *program, struct function *function,
                              GHashTable *seen, GPtrArray *order)
{
    if (!g_hash_table_add(seen, function))
        return;
    FOR_EACH(struct function, each, program->functions)
        if (g_hash_table_contains(function->callees, each))
            add_after_callees(program, each, seen, order);
    g_ptr_array_add(order, function);
}

GPtrArray *program_callees_first(const struct program *program)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GPtrArray *order = g_ptr_array_new();

    FOR_EACH(struct function, function, program->functions)
        if (function->is_kernel)
            add_after_callees(program, function, seen, order);
    return order;
}

/* Sets *number to the key's number, assigning the next if the key is new. Returns whether it is. */
static bool find_number(struct program *program, const char *key, unsigned *count, unsigned *number)
{
    unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(program->numbers, key));

    *number = known ? known : ++*count;
    if (*number > REGION_ARRAY >> REGION_ARRAY_SHIFT && count == &program->array_count)
        refuse("it has too many arrays");
    g_hash_table_insert(program->numbers, (void *)key, GUINT_TO_POINTER(*number));
    return !known;
}

unsigned program_site(struct program *program, const struct unit *unit, const struct line *line,
                      const char *function, struct rewrite_site site)
{
    const char *key = format("%s %u %s %u %u %u %u %p", line->file, line->number, function,
                             site.element, site.axis, site.uses, site.phase.barriers, (void *)unit);
    unsigned number = 0;

    if (find_number(program, key, &program->site_count, &number)) {
        g_autoptr(GString) texts = g_string_new(*line->file == '<' ? "" : line->file);
        g_string_append_printf(texts, "%c%s%c%s", 0, function, 0, unit_quote(unit, line));
        site.line = line->number;
        message_add_structure(program->numbered, REWRITE_SITE, &site, sizeof site, texts->str,
                              texts->len);
    }
    return number - 1;
}

unsigned program_array(struct program *program, const char *name)
{
    unsigned number = 0;

    if (find_number(program, name, &program->array_count, &number))
        message_add(program->numbered, REWRITE_ARRAY, name);
    return number;
}
