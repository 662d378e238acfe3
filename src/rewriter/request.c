/* SPDX-License-Identifier: MIT */
#include "rewriter/request.h"

#include "rewriter/barriers.h"
#include "rewriter/cache.h"

#include <string.h>

static GPtrArray *read_units(const GString *request, const struct device *device)
{
    const char *identity = NULL;
    GPtrArray *units = g_ptr_array_new();
    struct unit unit = {
        .directory = "/", .headers = g_ptr_array_new(), .options = options_parse("")};

    for (const struct rewrite_field *field = NULL;
         (field = rewrite_next(request->str, request->len, field));) {
        const char *text = rewrite_content(field);
        if (field->tag == REWRITE_DEVICE) {
            identity = text;
        } else if (field->tag == REWRITE_PREPROCESSED && *text &&
                   g_strcmp0(identity, device->identity) == 0) {
            unit.preprocessed = text;
        } else if (field->tag == REWRITE_DIRECTORY) {
            unit.directory = text;
        } else if (field->tag == REWRITE_OPTIONS) {
            unit.options = options_parse(text);
        } else if (field->tag == REWRITE_HEADER_NAME || field->tag == REWRITE_HEADER) {
            g_ptr_array_add(unit.headers, (void *)text);
        } else if (field->tag == REWRITE_SOURCE) {
            unit.source = text;
            g_ptr_array_add(units, g_memdup2(&unit, sizeof unit));
            unit.headers = g_ptr_array_new();
            unit.preprocessed = NULL;
        }
    }
    return units;
}

static void add_unit_to_key(GChecksum *key, const struct unit *unit, const struct device *device)
{
    g_autoptr(GPtrArray) dialect = unit_dialect(unit, device);
    g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);

    FOR_EACH(const char, word, dialect)
        cache_key_add(key, word);
    cache_key_add(key, unit->options.of_build);
    cache_key_add(key, unit->text);
    for (guint i = 0; i < unit->lines->len; i++) {
        const struct line *line = &g_array_index(unit->lines, struct line, i);
        g_checksum_update(key, (const guchar *)&line->number, sizeof line->number);
        cache_key_add(key, line->file);
        cache_key_add(key, line->pragma);
        if (g_hash_table_add(added, (void *)line->file))
            cache_key_add(key, g_hash_table_lookup(unit->files, line->file));
    }
}

static void add_parameter(GString *reply, const struct node *node)
{
    struct rewrite_parameter parameter = {REWRITE_VALUE, node->flow->uses};
    const char *name = node_name(node);

    if (node->shape == SHAPE_POINTER)
        parameter.kind = is_local_parameter(node) ? REWRITE_LOCAL : REWRITE_BUFFER;
    else if (has_range(node))
        parameter.kind = node->shape == SHAPE_IMAGE ? REWRITE_IMAGE : REWRITE_SAMPLER;
    message_add_structure(reply, REWRITE_PARAMETER, &parameter, sizeof parameter, name,
                          strlen(name));
}

static void add_kernel(GString *reply, const struct program *program, const struct function *kernel)
{
    g_autoptr(GPtrArray) parameters = parameters_of(kernel->definition);
    g_autoptr(GPtrArray) reach = program_reach(program, kernel);
    struct rewrite_kernel head;

    kernel_describe(program, kernel, &head);
    message_add_structure(reply, REWRITE_KERNEL, &head, sizeof head, kernel->name,
                          strlen(kernel->name));
    FOR_EACH(const struct node, parameter, parameters)
        add_parameter(reply, parameter);
    FOR_EACH(const struct function, function, reach)
        FOR_EACH(const char, gap, function->gaps)
            message_add(reply, REWRITE_GAP, gap);
}

static void rewrite(GString *reply, const GPtrArray *units, const struct device *device)
{
    g_autoptr(GPtrArray) roots = g_ptr_array_new();
    g_autoptr(GPtrArray) texts = g_ptr_array_new();

    FOR_EACH(struct unit, unit, units)
        g_ptr_array_add(roots, tree_parse(unit, device));
    struct program *program = program_new(units, roots);
    find_divergence(program);
    for (guint i = 0; i < units->len; i++)
        g_ptr_array_add(texts, (void *)emit_unit(program, units->pdata[i], roots->pdata[i]));
    program_settle_flows(program);
    for (guint i = 0; i < units->len; i++) {
        const struct unit *unit = units->pdata[i];
        message_add(reply, REWRITE_OPTIONS, unit->options.of_build);
        message_add(reply, REWRITE_SOURCE,
                    format("%s%s", emit_prologue(program, unit), (char *)texts->pdata[i]));
    }
    FOR_EACH(const struct function, function, program->functions)
        if (function->is_kernel)
            add_kernel(reply, program, function);
    g_string_append_len(reply, program->numbered->str, (gssize)program->numbered->len);
}

static const GString *answer_for_source(const GString *request)
{
    const struct device device = {message_find(request, REWRITE_DEVICE),
                                  g_strcmp0(message_find(request, REWRITE_ADDRESS_BITS), "32") ==
                                      0};
    const char *link_options = message_find(request, REWRITE_LINK_OPTIONS);
    g_autoptr(GPtrArray) units = read_units(request, &device);
    GChecksum *key = cache_key_new(link_options ? format("linked %s", link_options) : "built");
    GString *reply = g_string_new(NULL);

    FOR_EACH(struct unit, unit, units) {
        unit_preprocess(unit, &device);
        if (g_strcmp0(message_find(request, REWRITE_PREPROCESSED), "") == 0) {
            message_add(reply, REWRITE_DEVICE, device.identity);
            message_add(reply, REWRITE_PREPROCESSED, unit->preprocessed);
            return reply;
        }
        unit_find_files(unit, connection_peer());
        add_unit_to_key(key, unit, &device);
    }
    const char *name = g_checksum_get_string(key);
    const GString *known = cache_get(name);
    if (known)
        return known;
    if (link_options)
        message_add(reply, REWRITE_LINK_OPTIONS, link_options);
    rewrite(reply, units, &device);
    message_add(reply, REWRITE_KEY, name);
    cache_put(name, reply);
    return reply;
}

const GString *request_answer(const GString *request)
{
    const char *binary = message_find(request, REWRITE_BINARY);
    const char *name = message_find(request, REWRITE_KEY);

    if (!binary)
        return answer_for_source(request);
    GChecksum *key = cache_key_new("binary");
    cache_key_add(key, binary);
    if (name) {
        cache_put(g_checksum_get_string(key), g_string_new(name));
        return g_string_new(NULL);
    }
    const GString *link = cache_get(g_checksum_get_string(key));
    const GString *reply = link ? cache_get(link->str) : NULL;
    if (!reply)
        refuse("it was loaded as a binary whose source vgcl has not seen; if the program caches "
               "binaries, empty that cache once");
    return reply;
}
