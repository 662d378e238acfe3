/* SPDX-License-Identifier: MIT */
#include "owners/rules.h"

#include "util/array.h"
#include "util/diag.h"
#include "util/embedded.h"
#include "util/source.h"
#include "util/text.h"

#include <string.h>

#define MOST_MATCH_SECONDS 10
#define SHORT_LINE 4096

/*
 * What the rules say about one string: [0] in a frame that has an object, [1] in a frame without.
 */
struct matches {
    guint first_owner[2];
    unsigned traits[2];
    GSList *ignoring[2]; /* of struct rule, in their order */
};

struct rules {
    GPtrArray *list;                  /* of struct rule */
    guint user_count;                 /* number of the user's rules, which come first in `list` */
    GHashTable *matches[FIELD_COUNT]; /* interned string -> struct matches */
    GPtrArray *drivers;               /* interned paths given to rules_add_driver() */
    gint64 user_microseconds;
    const struct rule *too_slow;
    bool out_of_time; /* the patterns were too slow in total, so `too_slow` may be blameless */
};

static void insert(struct rules *rules, guint at, struct rule *rule)
{
    g_ptr_array_insert(rules->list, (gint)at, rule);
    for (unsigned field = 0; field < FIELD_COUNT; field++)
        g_hash_table_remove_all(rules->matches[field]);
}

static void append_own_line(struct rules *rules, const char *line, const char *origin,
                            struct rule_context *context)
{
    struct rule *rule = NULL;
    GError *error = NULL;

    if (!rule_parse(line, origin, context, &rule, &error))
        g_error("%s", error->message);
    if (rule)
        insert(rules, rules->list->len, rule);
}

static void append_own_file(struct rules *rules, const struct embedded_file *file)
{
    g_auto(GStrv) lines = g_strsplit(file->text, "\n", -1);
    struct rule_context context = {.built_in = true};

    for (unsigned i = 0; lines[i]; i++) {
        if (!*lines[i] || *lines[i] == '#')
            continue;
        g_autofree char *origin = g_strdup_printf("%s:%u", file->name, i + 1);
        append_own_line(rules, lines[i], origin, &context);
    }
}

static void free_matches(void *data)
{
    struct matches *matches = data;

    g_slist_free(matches->ignoring[0]);
    g_slist_free(matches->ignoring[1]);
    g_free(matches);
}

static struct rules *rules_of_files(const char *suffix)
{
    struct rules *rules = g_new0(struct rules, 1);

    rules->list = g_ptr_array_new_with_free_func((GDestroyNotify)rule_free);
    rules->drivers = g_ptr_array_new();
    for (unsigned field = 0; field < FIELD_COUNT; field++)
        rules->matches[field] = g_hash_table_new_full(NULL, NULL, NULL, free_matches);
    for (const struct embedded_file *file = embedded_files; file->name; file++)
        if (g_str_has_suffix(file->name, suffix))
            append_own_file(rules, file);
    return rules;
}

struct rules *rules_new(void)
{
    return rules_of_files(".rules");
}

struct rules *rules_new_of_version_1(const struct rules *rules)
{
    struct rules *old = rules_of_files("version-1.frozen");

    rules_add_users_of(old, rules);
    FOR_EACH(const char, object, rules->drivers)
        rules_add_driver(old, object);
    return old;
}

void rules_free(struct rules *rules)
{
    if (!rules)
        return;
    g_ptr_array_unref(rules->list);
    g_ptr_array_unref(rules->drivers);
    for (unsigned field = 0; field < FIELD_COUNT; field++)
        g_hash_table_unref(rules->matches[field]);
    g_free(rules);
}

static bool add_line(struct rules *rules, const char *line, const char *origin,
                     struct rule_context *context, GError **error)
{
    struct rule *rule = NULL;

    if (!rule_parse(line, origin, context, &rule, error))
        return false;
    if (rule)
        insert(rules, rules->user_count++, rule);
    return true;
}

bool rules_add_line(struct rules *rules, const char *line, const char *origin, GError **error)
{
    return add_line(rules, line, origin, &(struct rule_context){0}, error);
}

/* Consumes blank lines and plain comments. The source must have been read whole. */
static void skip_remarks(struct source *source)
{
    const char *line = source->data;

    for (const char *p = line;; p++) {
        if (*p == '#')
            while (*p && *p != '\n' && (*p != '\r' || p[1] == '\n') && p - line < SHORT_LINE)
                p++;
        if (*p == '\n')
            line = p + 1;
        else if ((*p != ' ' && *p != '\t' && (*p != '\r' || p[1] != '\n')) ||
                 p - line >= SHORT_LINE)
            break;
    }
    source_consume(source, (size_t)(line - source->data));
}

bool rules_add_file(struct rules *rules, const char *path, GError **error)
{
    struct source *source = source_open(path, error);
    g_autoptr(GString) raw = g_string_new(NULL);
    struct rule_context context = {0};

    if (!source)
        return false;
    source_read_all(source);
    for (size_t length; (length = source_peek_line(source, raw)); skip_remarks(source)) {
        g_autofree char *line = text_to_utf8(raw->str);
        g_autofree char *origin =
            g_strdup_printf("%s:%" G_GUINT64_FORMAT, path, source_line_number(source));
        if (strchr(g_strchomp(line), '\r'))
            source_fail(source, "a carriage return inside a line; end lines with a line feed");
        else
            add_line(rules, text_trim(line), origin, &context, &source->error);
        source_consume(source, length);
    }
    return source_close(source, error);
}

void rules_add_users_of(struct rules *rules, const struct rules *other)
{
    for (guint i = 0; i < other->user_count; i++) {
        const struct rule *rule = other->list->pdata[i];
        add_line(rules, rule->line, rule->origin,
                 &(struct rule_context){.family = rule->gives.family}, NULL);
    }
}

void rules_add_driver(struct rules *rules, const char *object)
{
    g_autoptr(GString) line = g_string_new("vendor object ^");
    struct rule *rule = NULL;

    g_ptr_array_add(rules->drivers, (void *)intern(object));
    for (const char *p = object; *p; p++)
        g_string_append_printf(line, "\\x%02x", (guchar)*p);
    g_string_append_c(line, '$');
    if (rule_parse(line->str, object, &(struct rule_context){0}, &rule, NULL))
        insert(rules, rules->list->len, rule);
}

void rules_take_unknown_libraries_for_drivers(struct rules *rules)
{
    append_own_line(rules, "vendor object \\.so", "any library",
                    &(struct rule_context){.built_in = true});
}

void rules_write_users(const struct rules *rules, GString *out)
{
    const char *family = NULL;

    if (rules->user_count)
        g_string_append_printf(out, "version %d\n", RULES_VERSION);
    for (guint i = 0; i < rules->user_count; i++) {
        const struct rule *rule = rules->list->pdata[i];
        if (rule->gives.family != family)
            g_string_append_printf(out, "family %s\n",
                                   rule->gives.family ? rule->gives.family : DEFAULT_FAMILY);
        family = rule->gives.family;
        g_string_append_printf(out, "%s\n", rule->line);
    }
}

GPtrArray *rules_facts(const struct rules *rules, enum fact fact)
{
    GPtrArray *values = g_ptr_array_new();

    FOR_EACH(const struct rule, rule, rules->list)
        if (rule->fact == fact)
            g_ptr_array_add(values, (void *)rule->value);
    return values;
}

const char *rules_kernel_name(const struct rules *rules, const struct frame *frame)
{
    const char *subjects[FIELD_COUNT] = {[FIELD_OBJECT] = frame->object,
                                         [FIELD_FUNCTION] = frame->function,
                                         [FIELD_FILE] = frame->file};
    const char *name = NULL;

    FOR_EACH(const struct rule, rule, rules->list)
        for (enum field field = 0; !name && rule->gives.role == ROLE_KERNEL && field < FIELD_COUNT;
             field++)
            if ((rule->fields & (1U << field)) && subjects[field])
                name = pattern_capture(rule->pattern, "kernel", subjects[field]);
    return intern(name);
}

bool rules_is_tool(const struct rules *rules, const char *path)
{
    FOR_EACH(const struct rule, rule, rules->list) {
        g_auto(GStrv) globs = rule->fact == FACT_TOOL ? g_strsplit(rule->value, ",", -1) : NULL;
        for (char **glob = globs; glob && *glob; glob++)
            if (g_pattern_match_simple(*glob, path))
                return true;
    }
    return false;
}

bool rules_know_vendor(const struct rules *rules, const char *name)
{
    FOR_EACH(const struct rule, rule, rules->list)
        if (rule->gives.role == ROLE_VENDOR && rule->gives.name == name)
            return true;
    return false;
}

static bool rule_matches(struct rules *rules, guint index, enum field field, const char *text)
{
    const struct rule *rule = rules->list->pdata[index];

    if (rules->too_slow)
        return false;
    if (index >= rules->user_count)
        return pattern_search(rule->pattern, text) == PATTERN_MATCH;
    /* A log has too few distinct objects to repay JIT compilation. */
    if (field != FIELD_OBJECT)
        pattern_speed_up(rule->pattern);

    gint64 start = g_get_monotonic_time();
    enum pattern_result result = pattern_search(rule->pattern, text);
    rules->user_microseconds += g_get_monotonic_time() - start;
    rules->out_of_time = rules->user_microseconds > (gint64)MOST_MATCH_SECONDS * G_USEC_PER_SEC;
    if (result == PATTERN_TOO_SLOW || rules->out_of_time)
        rules->too_slow = rule;
    return result == PATTERN_MATCH;
}

/* `bare` says whether to try the rules for frames that have no object, which XML seldom needs. */
static const struct matches *match_text(struct rules *rules, enum field field, const char *text,
                                        bool bare)
{
    struct matches *matches = g_hash_table_lookup(rules->matches[field], text);

    if (!matches) {
        matches = g_new0(struct matches, 1);
        g_hash_table_insert(rules->matches[field], (void *)text, matches);
    }
    if (matches->first_owner[bare])
        return matches;
    matches->first_owner[bare] = G_MAXUINT;
    for (guint i = 0; i < rules->list->len; i++) {
        const struct rule *rule = rules->list->pdata[i];
        if (!(rule->fields & (1U << field)) || (rule->bare && !bare) ||
            (rule->gives.role && matches->first_owner[bare] != G_MAXUINT) ||
            !rule_matches(rules, i, field, text))
            continue;
        if (rule->gives.role)
            matches->first_owner[bare] = i + 1;
        if (rule->types)
            matches->ignoring[bare] = g_slist_append(matches->ignoring[bare], (void *)rule);
        matches->traits[bare] |= rule->gives.traits;
    }
    return matches;
}

const char *rules_function_of(const struct frame *frame)
{
    const char *offset = frame->function ? strstr(frame->function, "+0x") : NULL;

    return offset ? intern_printf("%.*s", (int)(offset - frame->function), frame->function)
                  : frame->function;
}

/*
 * Returns the position, from 1, of the rule that gives the frame's owner, or G_MAXUINT. Adds the
 * frame's traits to *traits.
 */
static guint match_frame(struct rules *rules, const struct frame *frame, bool bare,
                         unsigned *traits)
{
    g_autofree char *path = frame_path(frame);
    const char *texts[FIELD_COUNT] = {frame->object, rules_function_of(frame), intern(path)};
    guint first = G_MAXUINT;

    for (unsigned field = 0; field < FIELD_COUNT; field++) {
        if (!texts[field])
            continue;
        const struct matches *matches = match_text(rules, field, texts[field], bare);
        /* A script's function may share a name with the system's, so its name gives no owner. */
        if (!frame->script || field != FIELD_FUNCTION)
            first = MIN(first, matches->first_owner[bare]);
        *traits |= matches->traits[bare];
    }
    return first;
}

/*
 * Whether a built-in rule, which guesses a library from a name, has matched a frame in the
 * executable. Loaders are exempt, since they are often linked into the program.
 */
static bool takes_program_for_library(const struct rule *rule, const struct frame *frame)
{
    return rule->built_in && rule->bare && !rule->gives.loader && frame_is_in_executable(frame);
}

struct ownership rules_match(struct rules *rules, const struct frame *frame)
{
    struct ownership ownership = {0};
    unsigned traits = 0;
    guint first = match_frame(rules, frame, !frame->object && !frame->script, &traits);
    const struct rule *rule = first != G_MAXUINT ? rules->list->pdata[first - 1] : NULL;
    bool namesake = rule && takes_program_for_library(rule, frame);

    if (namesake && (rule->gives.role != ROLE_RUNTIME || rule->gives.family)) {
        first = match_frame(rules, frame, false, &traits);
        namesake = false;
    }
    if (first != G_MAXUINT)
        ownership = ((struct rule *)rules->list->pdata[first - 1])->gives;
    ownership.traits = traits;
    ownership.in_program = namesake;
    ownership.by_user = first <= rules->user_count;
    return ownership;
}

struct ownership rules_match_object(struct rules *rules, const char *path)
{
    return rules_match(rules, frame_intern(&(struct frame){.object = path}));
}

struct ownership rules_match_command(struct rules *rules, const char *command)
{
    g_autofree char *program = command ? g_strndup(command, strcspn(command, " ")) : NULL;

    return program ? rules_match_object(rules, program) : (struct ownership){0};
}

const struct rule *rules_ignoring(struct rules *rules, const struct frame *frame,
                                  enum object_type type, bool by_place)
{
    g_autofree char *path = frame_path(frame);
    const char *texts[FIELD_COUNT] = {frame->object, rules_function_of(frame), intern(path)};
    bool bare = !frame->object && !frame->script;
    const struct rule *found = NULL;

    for (unsigned field = 0; field < FIELD_COUNT; field++) {
        if (!texts[field] || (!by_place && field != FIELD_FUNCTION))
            continue;
        for (GSList *link = match_text(rules, field, texts[field], bare)->ignoring[bare]; link;
             link = link->next)
            if (((const struct rule *)link->data)->types & (1U << type))
                found = rule_preferred(found, link->data);
    }
    return found;
}

bool rules_check(const struct rules *rules, GError **error)
{
    if (rules->out_of_time)
        return fail(error,
                    "%s: by this one, your %u patterns took over %d s to match; join them with |, "
                    "and avoid nested repeats like (a+)+",
                    rules->too_slow->origin, rules->user_count, MOST_MATCH_SECONDS);
    return !rules->too_slow ||
           fail(error, "%s: the pattern takes too long to match; avoid nested repeats like (a+)+",
                rules->too_slow->origin);
}
