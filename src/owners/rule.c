/* SPDX-License-Identifier: MIT */
#include "owners/rule.h"

#include "model/frame.h"
#include "model/object_type.h"
#include "util/diag.h"
#include "util/text.h"

#include <string.h>

static const struct {
    const char *word;
    struct ownership gives; /* its `name` is the default, for an action without ":NAME" */
} actions[] = {
    {"user", {.role = ROLE_USER}},
    {"vendor", {.role = ROLE_VENDOR, .name = "driver"}},
    {"monolith", {.role = ROLE_VENDOR, .traits = TRAIT_MONOLITH, .name = "driver"}},
    {"loader", {.role = ROLE_VENDOR, .name = "loader", .loader = true}},
    {"kernel", {.role = ROLE_KERNEL, .name = "driver"}},
    {"helper", {.role = ROLE_HELPER, .name = "driver"}},
    {"shared", {.role = ROLE_SHARED, .name = "driver"}},
    {"entry", {.role = ROLE_ENTRY, .name = "driver"}},
    {"system", {.role = ROLE_SYSTEM}},
    {"runtime", {.role = ROLE_RUNTIME, .name = "driver"}},
    {"toolkit", {.role = ROLE_RUNTIME, .traits = TRAIT_CALLS_BACK, .name = "driver"}},
    {"tracker", {.role = ROLE_TRACKER, .name = "loader", .loader = true}},
    {"wrapper", {.traits = TRAIT_WRAPPER}},
    {"startup", {.traits = TRAIT_STARTUP}},
    {"compiler", {.traits = TRAIT_COMPILER}},
    {"internal", {.traits = TRAIT_INTERNAL}},
    {"once", {.traits = TRAIT_ONCE}},
    {"string", {.traits = TRAIT_STRING}},
    {"root", {.traits = TRAIT_ROOT}},
    {"api", {.traits = TRAIT_API}},
    {"creates", {.traits = TRAIT_CREATES}},
    {"creates-context", {.traits = TRAIT_CREATES_CONTEXT}},
    {"enqueues", {.traits = TRAIT_ENQUEUES}},
    {"releases", {.traits = TRAIT_RELEASES}},
    {"keeps-objects", {.traits = TRAIT_KEEPS_OBJECTS}},
    {"offsets", {.traits = TRAIT_OFFSETS}},
    {"calls-back", {.traits = TRAIT_CALLS_BACK}},
    {"installed", {.traits = TRAIT_INSTALLED}},
    {"shell", {.traits = TRAIT_SHELL}},
    {"idle", {.traits = TRAIT_IDLE}},
    {"ignore", {.traits = TRAIT_IGNORED}},
};

static const char *const fact_words[] = {
    [FACT_DRIVER_PATH] = "driver-path",           [FACT_TOOL] = "tool",
    [FACT_KERNEL_CACHE] = "kernel-cache",         [FACT_MEMCHECK_ENV] = "memcheck-env",
    [FACT_RELEASES_LATE] = "releases-late",       [FACT_BOUNDS_ENV] = "bounds-env",
    [FACT_UNCHECKED_KERNEL] = "unchecked-kernel", [FACT_DELIBERATE_RACE] = "deliberate-race",
};

static const char *with_version_1_translated(const char *action)
{
    if (strcmp(action, "vendor:loader") == 0)
        return "loader";
    return strcmp(action, "tidy") == 0 ? "keeps-objects" : action;
}

/* Cuts the first word off *rest. */
static char *next_word(char **rest)
{
    char *word = *rest;
    char *end = word + strcspn(word, " \t");

    *rest = end + strspn(end, " \t");
    *end = '\0';
    return word;
}

static bool parse_action(const char *action, struct ownership *gives)
{
    g_auto(GStrv) parts = g_strsplit(with_version_1_translated(action), ":", 2);

    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
        if (strcmp(parts[0], actions[i].word) != 0)
            continue;
        *gives = actions[i].gives;
        gives->name = intern(gives->name && parts[1] && *parts[1] ? parts[1] : gives->name);
        return true;
    }
    return false;
}

static bool fail_for_type(const char *name, const char *origin, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);

    for (enum object_type type = TYPE_NONE + 1; type < TYPE_COUNT; type++)
        g_string_append_printf(known, "%s%s", known->len ? ", " : "",
                               object_type_words(type)->name);
    return fail(error, "%s: '%.60s' is no object type; try %s", origin, name, known->str);
}

/* `list` is what follows the colon, or NULL if there is none. */
static bool parse_types(const char *list, struct rule *rule, GError **error)
{
    g_auto(GStrv) names = list ? g_strsplit(list, ",", -1) : NULL;

    rule->types = names ? 0 : ~0U;
    for (char **name = names; name && *name; name++) {
        if (object_type_named(*name) == TYPE_NONE)
            return fail_for_type(*name, rule->origin, error);
        rule->types |= 1U << object_type_named(*name);
    }
    return rule->types || fail_for_type("", rule->origin, error);
}

/* Before version 3, any word could follow "ignore:", and meant nothing. */
static bool is_label(const char *word, unsigned version)
{
    return version && version < 3 && !strstr(word, "cl_") && !strchr(word, ',') &&
           object_type_named(word) == TYPE_NONE;
}

static unsigned parse_fields(const char *word, bool *bare)
{
    static const char *const names[] = {"object", "function", "file"};

    *bare = g_str_has_prefix(word, "bare-");
    for (unsigned field = 0; field < FIELD_COUNT; field++)
        if (strcmp(*bare ? word + strlen("bare-") : word, names[field]) == 0)
            return 1U << field;
    return strcmp(word, "any") == 0 ? (1U << FIELD_COUNT) - 1 : 0;
}

static enum fact parse_fact(const char *word)
{
    for (unsigned fact = FACT_NONE + 1; fact < G_N_ELEMENTS(fact_words); fact++)
        if (strcmp(word, fact_words[fact]) == 0)
            return (enum fact)fact;
    return FACT_NONE;
}

static bool parse_matcher(const char *action, char *rest, struct rule *rule, GError **error)
{
    const char *field = next_word(&rest);

    if (!parse_action(action, &rule->gives))
        return fail(error, "%s: '%.60s' is no owner or trait; try user, vendor:NAME or ignore",
                    rule->origin, action);
    const char *colon = strchr(action, ':');
    if (rule->gives.traits == TRAIT_IGNORED && !parse_types(colon ? colon + 1 : NULL, rule, error))
        return false;
    rule->fields = parse_fields(field, &rule->bare);
    if (!rule->fields)
        return fail(error, "%s: '%.60s' is no field; try object, function, file or any",
                    rule->origin, field);
    if (!*rest || strchr(rest, '\n'))
        return fail(error, "%s: the pattern must be one line, and not empty", rule->origin);
    rule->pattern =
        rule->built_in ? pattern_new_built_in(rest) : pattern_compile(rest, rule->origin, error);
    return rule->pattern != NULL;
}

static bool parse_version(const char *word, const char *origin, unsigned *version, GError **error)
{
    guint64 number = 0;

    if (!g_ascii_string_to_unsigned(word, 10, 1, RULES_VERSION, &number, NULL))
        return fail(error, "%s: rules of version '%s' need a newer vgcl", origin, word);
    *version = (unsigned)number;
    return true;
}

static bool parse_family(const char *name, const char *origin, const char **family, GError **error)
{
    if (!*name || name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS " +-./_")])
        return fail(error, "%s: 'family' needs the plain name of an API, such as CUDA", origin);
    *family = g_ascii_strcasecmp(name, DEFAULT_FAMILY) == 0 ? NULL : intern(name);
    return true;
}

/* Gives the code of another API its own role, since it is no sign that a process uses OpenCL. */
static void join_family(struct ownership *gives, const char *family)
{
    if (gives->role == ROLE_VENDOR && family)
        gives->role = ROLE_OTHER_API;
    if (gives->traits == TRAIT_API && family)
        gives->traits = TRAIT_NEIGHBOURS_API;
    gives->family = family;
}

bool rule_parse(const char *line, const char *origin, struct rule_context *context,
                struct rule **rule, GError **error)
{
    g_autofree char *copy = g_strdup(line);
    char *rest = text_trim(copy);
    const char *action = next_word(&rest);
    struct rule parsed = {.line = intern(line),
                          .origin = intern(origin),
                          .built_in = context->built_in,
                          .fact = parse_fact(action)};

    *rule = NULL;
    if (!*action || *action == '#')
        return true;
    if (strcmp(action, "version") == 0)
        return parse_version(next_word(&rest), origin, &context->version, error);
    if (strcmp(action, "family") == 0)
        return parse_family(rest, origin, &context->family, error);
    if (g_str_has_prefix(action, "ignore:") &&
        is_label(action + strlen("ignore:"), context->version)) {
        action = "ignore";
        parsed.line = intern_printf("ignore %s", rest);
    }
    if (!parsed.fact && !parse_matcher(action, rest, &parsed, error))
        return false;
    bool is_variable = parsed.fact == FACT_MEMCHECK_ENV || parsed.fact == FACT_BOUNDS_ENV;
    if (parsed.fact && (!*rest || (is_variable && !strchr(rest + 1, '='))))
        return fail(error, "%s: '%s' needs %s", origin, action, *rest ? "NAME=VALUE" : "a value");
    if (parsed.fact == FACT_DELIBERATE_RACE &&
        !g_regex_match_simple("^[^\\s:]+:(\\d+|\\*)$", rest, G_REGEX_RAW, 0))
        return fail(error, "%s: '%s' needs KERNEL:LINE", origin, action);
    join_family(&parsed.gives, context->family);
    parsed.value = parsed.fact ? intern(rest) : NULL;
    *rule = g_memdup2(&parsed, sizeof parsed);
    return true;
}

void rule_free(struct rule *rule)
{
    if (rule)
        pattern_free(rule->pattern);
    g_free(rule);
}

const struct rule *rule_preferred(const struct rule *first, const struct rule *second)
{
    return !first || (first->built_in && second && !second->built_in) ? second : first;
}
