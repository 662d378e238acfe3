/* SPDX-License-Identifier: MIT */
/*
 * Taking the wrong branch of an #if would change the program silently. So the driver is asked for
 * its definition of every name that a condition may test. The driver's other macros stay
 * unexpanded.
 */
#include "rewriter/cache.h"
#include "rewriter/unit.h"

#include <stdlib.h>
#include <string.h>

#define VERSION_MACRO "__OPENCL_C_VERSION__"
#define NEWEST_VERSION 300 /* the newest OpenCL C that Clang is sure to know */
#define GENERIC_MACRO "__opencl_c_generic_address_space"

/* Prefix of the macro that replaces a test: __has_builtin(NAME) becomes VGCL__has_builtin_NAME. */
#define ASKED "VGCL"

static const char *const operators[] = {"__has_builtin", "__has_attribute", "__has_extension",
                                        "__has_feature"};

static GRegex *compile(const char *pattern)
{
    return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_OPTIMIZE, 0, NULL);
}

struct scan {
    GRegex *name;
    GHashTable *tested; /* a set */
    GHashTable *bodies; /* a macro's name -> a GString of all its definitions */
};

/* The preprocessor's built-in names can be neither probed nor undefined. */
static bool is_built_in(const char *name)
{
    static const char *const names[] = {
        "defined",       "_Pragma",       "__FILE__",          "__LINE__",    "__COUNTER__",
        "__DATE__",      "__TIME__",      "__TIMESTAMP__",     "__VA_ARGS__", "__VA_OPT__",
        "__BASE_FILE__", "__FILE_NAME__", "__INCLUDE_LEVEL__", NULL};

    return g_strv_contains(names, name) || g_str_has_prefix(name, "__has_") ||
           g_str_has_prefix(name, "__is_");
}

static void add_names(const struct scan *scan, const GRegex *pattern, const char *text)
{
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(pattern, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 0);
        if (is_built_in(name) || g_hash_table_contains(scan->tested, name))
            continue;
        const GString *body = g_hash_table_lookup(scan->bodies, name);
        g_hash_table_add(scan->tested, g_steal_pointer(&name));
        if (body)
            add_names(scan, scan->name, body->str);
    }
}

static void add_body(const struct scan *scan, const char *definition)
{
    const char *start = definition + strspn(definition, " \t");
    size_t length = strcspn(start, " \t(=");
    const char *name = format("%.*s", (int)length, start);
    GString *body = g_hash_table_lookup(scan->bodies, name);

    if (!body)
        g_hash_table_insert(scan->bodies, (void *)name, body = g_string_new(NULL));
    g_string_append_printf(body, " %s", start + length);
}

/* Joins continued lines and drops comments, either of which may be in the middle of a directive. */
static char *simplify(const char *text)
{
    g_autoptr(GRegex) continuation = compile("\\\\[ \\t]*\\r?\\n");
    g_autoptr(GRegex) comment = compile("(\"(?:[^\"\\\\\\n]|\\\\.)*+\"|'(?:[^'\\\\\\n]|\\\\.)*+')|"
                                        "//[^\\n]*+|/\\*(?:[^*]++|\\*(?!/))*+\\*/");
    g_autofree char *joined = g_regex_replace_literal(continuation, text, -1, 0, "", 0, NULL);
    char *plain = joined ? g_regex_replace(comment, joined, -1, 0, "\\1 ", 0, NULL) : NULL;

    if (!plain)
        refuse("its comments could not be told from its code");
    return plain;
}

static void scan_file(const struct scan *scan, const char *content, GString *conditions)
{
    g_autoptr(GRegex) directive =
        compile("^[^\\w\\n#]*#[ \\t]*(define|(?:el)?if(?:n?def)?)\\b(.*)");
    g_autoptr(GRegex) reserved =
        compile("\\b(__[A-Z]|(S?CHAR|U?(CHAR|SHRT|INT|LONG)|FLT|DBL|HALF|M)_[A-Z0-9])\\w*");
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *text = simplify(content);

    for (g_regex_match(directive, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *word = g_match_info_fetch(match, 1);
        g_autofree char *rest = g_match_info_fetch(match, 2);
        if (*word == 'd')
            add_body(scan, rest);
        else
            g_string_append_printf(conditions, " %s", rest);
    }
    /*
     * Reserved names are probed too. Clang may lack one, and could then not parse the code that
     * uses it. Also, a macro that quotes or pastes its argument needs the argument expanded
     * already.
     */
    g_clear_pointer(&match, g_match_info_unref);
    for (g_regex_match(reserved, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 0);
        g_string_append_printf(conditions, " %s", name);
    }
}

static bool mentions(const struct unit *unit, const char *word)
{
    for (GList *each = g_hash_table_get_values(unit->files); each; each = each->next)
        if (each->data && strstr(each->data, word))
            return true;
    return false;
}

/* A macro may pass any tested name on to __has_builtin() or another of `operators`. */
static void add_operators(const struct scan *scan, const struct unit *unit)
{
    const GList *names = g_hash_table_get_keys(scan->tested);

    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
        for (const GList *each = mentions(unit, operators[i]) ? names : NULL; each;
             each = each->next)
            g_hash_table_add(scan->tested,
                             (void *)format(ASKED "%s_%s", operators[i], (char *)each->data));
}

static void write_question(GString *probe, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
        const char *prefix = format(ASKED "%s_", operators[i]);
        const char *operand = g_str_has_prefix(name, prefix) ? name + strlen(prefix) : NULL;
        if (operand)
            g_string_append_printf(
                probe, "#if defined %s && !defined %s\n#if %s(%s)\n#define %s 1\n#endif\n#endif\n",
                operators[i], operand, operators[i], operand, name);
    }
    g_string_append_printf(probe, "#ifdef %s\n\"%s\" VGCL_EXPAND(%s) \"\\n\"\n#endif\n", name, name,
                           name);
}

/* Returns the names sorted, so that equal units make equal probes, which the cache can answer. */
static GList *names_to_ask(const struct unit *unit)
{
    g_autoptr(GRegex) name = compile("\\b[A-Za-z_][A-Za-z0-9_]*");
    g_autoptr(GString) conditions = g_string_new(VERSION_MACRO " " GENERIC_MACRO);
    struct scan scan = {name, g_hash_table_new(g_str_hash, g_str_equal),
                        g_hash_table_new(g_str_hash, g_str_equal)};
    GList *names = NULL;

    for (GList *each = g_hash_table_get_values(unit->files); each; each = each->next)
        if (each->data)
            scan_file(&scan, each->data, conditions);
    FOR_EACH(const char, word, unit->options.of_preprocessor)
        add_body(&scan, word + strlen("-D"));
    for (GList *each = g_hash_table_get_keys(unit->options.quoted); each; each = each->next)
        g_string_append_printf(conditions, " %s", (char *)each->data);
    add_names(&scan, name, conditions->str);
    add_operators(&scan, unit);
    for (GList *each = g_hash_table_get_keys(scan.tested); each; each = each->next)
        if (!g_hash_table_contains(unit->macros, each->data) &&
            !g_hash_table_contains(unit->options.defined, each->data))
            names = g_list_prepend(names, each->data);
    return g_list_sort(names, (GCompareFunc)strcmp);
}

/* The probe's answer has a line "NAME(DEFINITION)" for each defined macro, and then a dot. */
static const char *write_probe(const GList *names)
{
    GString *probe = g_string_new("#define VGCL_QUOTE(x) #x\n"
                                  "#define VGCL_EXPAND(x) VGCL_QUOTE((x))\n"
                                  "__constant char vgcl_text[] =\n");

    for (; names; names = names->next)
        write_question(probe, names->data);
    g_string_append_printf(probe,
                           "\".\";\n"
                           "__kernel void " REWRITE_PROBE_KERNEL "(__global char *vgcl_out) {\n"
                           "    for (uint vgcl_i = 0; vgcl_i < sizeof vgcl_text && vgcl_i < %u; "
                           "vgcl_i++)\n"
                           "        vgcl_out[vgcl_i] = vgcl_text[vgcl_i];\n"
                           "}\n",
                           REWRITE_PROBE_ROOM);
    return g_string_free(probe, FALSE);
}

static const char *ask_driver(const struct device *device, const char *options, const char *probe)
{
    GChecksum *key = cache_key_new("probe");
    GString *question = g_string_new(NULL);

    cache_key_add(key, device->identity);
    cache_key_add(key, options);
    cache_key_add(key, probe);
    const GString *known = cache_get(g_checksum_get_string(key));
    if (known && g_str_has_suffix(known->str, "."))
        return known->str;
    message_add(question, REWRITE_OPTIONS, options);
    message_add(question, REWRITE_PROBE, probe);
    connection_send(question);
    const char *answer = message_find(connection_receive(), REWRITE_ANSWER);
    if (!answer || !g_str_has_suffix(answer, "."))
        refuse("the driver did not run the kernel that asks for its predefined macros");
    cache_put(g_checksum_get_string(key), g_string_new(answer));
    return answer;
}

bool macros_learn(struct unit *unit, const struct device *device)
{
    const GList *names = names_to_ask(unit);

    if (!names)
        return false;
    for (const GList *each = names; each; each = each->next)
        g_hash_table_insert(unit->macros, each->data, NULL);
    const char *answer = ask_driver(device, unit->options.of_probe, write_probe(names));
    for (char **line = g_strsplit(answer, "\n", -1); *line; line++) {
        char *open = strchr(*line, '(');
        if (!open || !g_str_has_suffix(open, ")"))
            continue;
        open[strlen(open) - 1] = '\0';
        *open = '\0';
        g_hash_table_insert(unit->macros, *line, open + 1);
    }
    return true;
}

/* A macro whose definition has identifiers is defined as itself, for the driver to expand. */
const char *macros_prelude(const struct unit *unit)
{
    g_autoptr(GRegex) word = compile("(?<![\\w.])[A-Za-z_]");
    GString *prelude = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
        g_string_append_printf(prelude, "#undef %s\n#define %s(x) " ASKED "%s_##x\n", operators[i],
                               operators[i], operators[i]);
    for (GList *each = g_hash_table_get_keys(unit->macros); each; each = each->next) {
        const char *name = each->data;
        const char *definition = g_hash_table_lookup(unit->macros, name);
        g_string_append_printf(prelude, "#undef %s\n", name);
        if (!definition)
            continue;
        bool is_drivers = !g_hash_table_contains(unit->options.quoted, name) &&
                          g_regex_match(word, definition, 0, NULL);
        g_string_append_printf(prelude, "#define %s %s\n", name, is_drivers ? name : definition);
    }
    return g_string_free(prelude, FALSE);
}

unsigned macros_version(const struct unit *unit)
{
    const char *definition = g_hash_table_lookup(unit->macros, VERSION_MACRO);

    return definition ? (unsigned)MIN(strtoul(definition, NULL, 10), NEWEST_VERSION) : 110;
}

bool macros_have_generic_pointers(const struct unit *unit)
{
    return macros_version(unit) == 200 ||
           (macros_version(unit) > 200 && g_hash_table_lookup(unit->macros, GENERIC_MACRO));
}
