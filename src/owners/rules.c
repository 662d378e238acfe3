/* SPDX-License-Identifier: MIT */
#include "owners/rules.h"

#include "util/array.h"
#include "util/diag.h"
#include "util/embedded.h"
#include "util/source.h"
#include "util/text.h"

#include <pcre2.h>
#include <string.h>

#define RULES_VERSION 1
#define MOST_MATCH_STEPS 2000000
#define MOST_MATCH_SECONDS 10

enum field { FIELD_OBJECT, FIELD_FUNCTION, FIELD_FILE, FIELD_COUNT };

struct rule {
    struct ownership gives;
    unsigned fields; /* bits */
    bool bare;       /* only for frames that have no object */
    bool built_in;
    bool compiled_to_machine_code;
    pcre2_code *pattern;
    const char *origin;
};

/* What all rules say about one string: [0] in a frame with an object, [1] in a bare one. */
struct matches {
    guint first_owner[2];
    unsigned traits[2];
};

struct rules {
    GPtrArray *list;
    GString *user_text;
    bool past_user_rules;

    GHashTable *matches[FIELD_COUNT]; /* interned string -> struct matches */
    GString *subject;
    pcre2_match_data *match_data;
    pcre2_match_context *limits;
    gint64 user_microseconds;
    const struct rule *too_slow;
};

static const struct {
    const char *word;
    enum role role;
    unsigned trait;
} actions[] = {
    {"user", ROLE_USER, 0},
    {"vendor", ROLE_VENDOR, 0},
    {"kernel", ROLE_KERNEL, 0},
    {"helper", ROLE_HELPER, 0},
    {"shared", ROLE_SHARED, 0},
    {"system", ROLE_SYSTEM, 0},
    {"runtime", ROLE_RUNTIME, 0},
    {"tracker", ROLE_TRACKER, 0},
    {"wrapper", 0, TRAIT_WRAPPER},
    {"startup", 0, TRAIT_STARTUP},
    {"compiler", 0, TRAIT_COMPILER},
    {"internal", 0, TRAIT_INTERNAL},
    {"string", 0, TRAIT_STRING},
    {"root", 0, TRAIT_ROOT},
    {"api", 0, TRAIT_API},
    {"creates", 0, TRAIT_CREATES},
    {"releases", 0, TRAIT_RELEASES},
    {"tidy", 0, TRAIT_TIDY},
    {"ignore", 0, TRAIT_IGNORED_PLACE},
};

static void rule_free(void *data)
{
    struct rule *rule = data;
    pcre2_code_free(rule->pattern);
    g_free(rule);
}

struct rules *rules_new(void)
{
    struct rules *rules = g_new0(struct rules, 1);
    rules->list = g_ptr_array_new_with_free_func(rule_free);
    rules->user_text = g_string_new(NULL);
    rules->subject = g_string_new(NULL);
    for (unsigned field = 0; field < FIELD_COUNT; field++)
        rules->matches[field] = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    rules->match_data = pcre2_match_data_create(1, NULL);
    rules->limits = pcre2_match_context_create(NULL);
    pcre2_set_match_limit(rules->limits, MOST_MATCH_STEPS);
    return rules;
}

void rules_free(struct rules *rules)
{
    if (!rules)
        return;
    g_ptr_array_unref(rules->list);
    g_string_free(rules->user_text, TRUE);
    g_string_free(rules->subject, TRUE);
    for (unsigned field = 0; field < FIELD_COUNT; field++)
        g_hash_table_unref(rules->matches[field]);
    pcre2_match_data_free(rules->match_data);
    pcre2_match_context_free(rules->limits);
    g_free(rules);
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

static bool parse_action(char *word, struct ownership *gives)
{
    char *colon = strchr(word, ':');

    if (colon)
        *colon = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
        if (strcmp(word, actions[i].word) != 0)
            continue;
        *gives = (struct ownership){actions[i].role, actions[i].trait, NULL};
        if (gives->role != ROLE_USER && gives->role != ROLE_SYSTEM)
            gives->name = intern(colon && colon[1] ? colon + 1 : "driver");
        return true;
    }
    return false;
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

bool rules_add_line(struct rules *rules, const char *line, const char *origin, GError **error)
{
    g_autofree char *copy = g_strdup(line);
    char *pattern = text_trim(copy);
    char *action = next_word(&pattern);
    const char *field = next_word(&pattern);
    struct rule rule = {.origin = intern(origin), .built_in = rules->past_user_rules};
    int problem = 0;
    PCRE2_SIZE offset = 0;

    if (strcmp(action, "version") == 0)
        return strcmp(field, G_STRINGIFY(RULES_VERSION)) == 0 ||
               fail(error, "%s: rules of version '%s' need a newer vgcl", origin, field);
    if (!parse_action(action, &rule.gives))
        return fail(error, "%s: '%.60s' is no owner or trait; try user, vendor:NAME or ignore",
                    origin, action);
    rule.fields = parse_fields(field, &rule.bare);
    if (!rule.fields)
        return fail(error, "%s: '%.60s' is no field; try object, function, file or any", origin,
                    field);
    if (!*pattern || strchr(pattern, '\n'))
        return fail(error, "%s: the pattern must be one line, and not empty", origin);
    rule.pattern =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &problem, &offset, NULL);
    if (!rule.pattern) {
        PCRE2_UCHAR message[200];
        pcre2_get_error_message(problem, message, sizeof message);
        return fail(error, "%s: bad pattern, at offset %zu: %s", origin, offset, (char *)message);
    }
    g_ptr_array_add(rules->list, g_memdup2(&rule, sizeof rule));
    if (!rules->past_user_rules)
        g_string_append_printf(rules->user_text, "%s\n", line);
    return true;
}

static bool add_unless_comment(struct rules *rules, char *line, const char *file, uint64_t number,
                               GError **error)
{
    line = text_trim(line);
    if (!*line || *line == '#')
        return true;
    g_autofree char *origin = g_strdup_printf("%s:%" G_GUINT64_FORMAT, file, number);
    return rules_add_line(rules, line, origin, error);
}

bool rules_add_file(struct rules *rules, const char *path, GError **error)
{
    struct source *source = source_open(path, error);
    g_autoptr(GString) raw = g_string_new(NULL);

    if (!source)
        return false;
    source_read_all(source);
    for (size_t length; (length = source_peek_line(source, raw)); source_consume(source, length)) {
        g_autofree char *line = text_to_utf8(raw->str);
        if (strchr(g_strchomp(line), '\r'))
            source_fail(source, "a carriage return inside a line; end lines with a line feed");
        else
            add_unless_comment(rules, line, path, source_line_number(source), &source->error);
    }
    return source_close(source, error);
}

void rules_add_built_in(struct rules *rules)
{
    g_auto(GStrv) lines = g_strsplit(embedded_owners_rules, "\n", -1);
    GError *error = NULL;

    rules->past_user_rules = true;
    for (unsigned i = 0; lines[i]; i++)
        if (!add_unless_comment(rules, lines[i], "owners.rules", i + 1, &error))
            g_error("%s", error->message);
}

void rules_add_driver(struct rules *rules, const char *object)
{
    g_autofree char *escaped = g_regex_escape_string(object, -1);
    g_autofree char *line = g_strdup_printf("vendor object ^%s$", escaped);

    rules_add_line(rules, line, object, NULL);
}

char *rules_user_text(const struct rules *rules)
{
    if (!rules->user_text->len)
        return NULL;
    return g_strdup_printf("version %d\n%s", RULES_VERSION, rules->user_text->str);
}

static bool rule_matches(struct rules *rules, struct rule *rule, enum field field, const char *text)
{
    if (rules->too_slow)
        return false;
    /* A log has too few objects to repay the compiler. */
    if (field != FIELD_OBJECT && !rule->compiled_to_machine_code) {
        pcre2_jit_compile(rule->pattern, PCRE2_JIT_COMPLETE);
        rule->compiled_to_machine_code = true;
    }
    gint64 start = rule->built_in ? 0 : g_get_monotonic_time();
    int result = pcre2_match(rule->pattern, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, 0,
                             rules->match_data, rules->limits);
    if (!rule->built_in) {
        rules->user_microseconds += g_get_monotonic_time() - start;
        if (result < PCRE2_ERROR_NOMATCH ||
            rules->user_microseconds > (gint64)MOST_MATCH_SECONDS * G_USEC_PER_SEC)
            rules->too_slow = rule;
    }
    return result >= 0;
}

/* PCRE2's machine code reads whole vectors, which Memcheck would report at a string's end. */
static const char *padded(struct rules *rules, const char *text)
{
    static const char zeros[64];

    return g_string_append_len(g_string_assign(rules->subject, text), zeros, sizeof zeros)->str;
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
    text = padded(rules, text);
    for (guint i = 0; i < rules->list->len; i++) {
        struct rule *rule = rules->list->pdata[i];
        if (!(rule->fields & (1U << field)) || (rule->bare && !bare) ||
            (rule->gives.role && matches->first_owner[bare] != G_MAXUINT) ||
            !rule_matches(rules, rule, field, text))
            continue;
        if (rule->gives.role)
            matches->first_owner[bare] = i + 1;
        bool by_function = rule->gives.traits == TRAIT_IGNORED_PLACE && field == FIELD_FUNCTION;
        matches->traits[bare] |= by_function ? TRAIT_IGNORED_FUNCTION : rule->gives.traits;
    }
    return matches;
}

struct ownership rules_match(struct rules *rules, const struct frame *frame)
{
    g_autofree char *path = frame_path(frame);
    const char *texts[FIELD_COUNT] = {frame->object, frame->function, intern(path)};
    bool bare = !frame->object;
    guint first = G_MAXUINT;
    unsigned traits = 0;

    for (unsigned field = 0; field < FIELD_COUNT; field++) {
        if (!texts[field])
            continue;
        const struct matches *matches = match_text(rules, field, texts[field], bare);
        first = MIN(first, matches->first_owner[bare]);
        traits |= matches->traits[bare];
    }
    struct ownership ownership = {0};
    if (first != G_MAXUINT)
        ownership = ((struct rule *)rules->list->pdata[first - 1])->gives;
    ownership.traits = traits;
    return ownership;
}

bool rules_check(const struct rules *rules, GError **error)
{
    return !rules->too_slow ||
           fail(error, "%s: the pattern takes too long to match; avoid nested repeats like (a+)+",
                rules->too_slow->origin);
}
