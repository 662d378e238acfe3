/* SPDX-License-Identifier: MIT */
#include "cli/options.h"

#include "supp/set.h"
#include "util/diag.h"

#include <string.h>
#include <unistd.h>

#define DEFAULT_WAIT_SECONDS 5

static unsigned verdict_bit(const char *name)
{
    return verdict_parse(name) == VERDICT_COUNT ? 0 : VERDICT_BIT(verdict_parse(name));
}

bool options_parse_set(const char *text, enum option_type type, unsigned *set)
{
    g_auto(GStrv) words = g_strsplit(text, ",", -1);

    *set = 0;
    for (char **word = words; *word; word++) {
        unsigned bit = type == OPTION_VERDICTS ? verdict_bit(*word) : leak_kind_parse(*word);
        if (strcmp(*word, "all") == 0)
            bit = type == OPTION_VERDICTS ? VERDICT_BIT(VERDICT_COUNT) - 1 : LEAK_ALL;
        if (!bit && strcmp(*word, "none") != 0)
            return false;
        *set |= bit;
    }
    return true;
}

static bool parse_iterations(const char *text, uint64_t *counts)
{
    g_auto(GStrv) words = g_strsplit(text, ",", -1);

    return g_strv_length(words) == 2 &&
           g_ascii_string_to_unsigned(words[0], 10, 0, G_MAXINT64, &counts[0], NULL) &&
           g_ascii_string_to_unsigned(words[1], 10, counts[0] + 1, G_MAXINT64, &counts[1], NULL);
}

/* Units are powers of 1,024, however they are spelt. */
static bool parse_size(const char *text, uint64_t *size)
{
    static const char units[] = "KMGT";
    char *unit = NULL;
    double value = g_ascii_strtod(text, &unit);
    const char *power = *unit ? strchr(units, g_ascii_toupper(*unit)) : NULL;

    if (power)
        value *= (double)(UINT64_C(1) << 10 * (power - units + 1));
    if (!g_regex_match_simple("^[0-9]+(\\.[0-9]+)?([KMGT]i?)?B?$", text, G_REGEX_CASELESS, 0) ||
        value < 1 || value >= (double)INT64_MAX)
        return false;
    *size = (uint64_t)value;
    return true;
}

const char *options_expand_path(const char *path, uint64_t pid)
{
    g_autoptr(GString) out = g_string_new(NULL);

    for (const char *p = path; *p; p++) {
        if (g_str_has_prefix(p, "%q{")) {
            g_autofree char *name = g_strndup(p + 3, strcspn(p + 3, "}"));
            p += 3 + strlen(name);
            if (!*p || !g_getenv(name))
                return NULL;
            g_string_append(out, g_getenv(name));
        } else if (g_str_has_prefix(p, "%p")) {
            g_string_append_printf(out, "%" G_GUINT64_FORMAT, pid);
            p++;
        } else {
            g_string_append_c(out, *p);
            p += g_str_has_prefix(p, "%%");
        }
    }
    return intern(out->str);
}

static const char *resolve_value(const struct setting *setting, enum command_id command)
{
    enum option_type type = setting->option->type;
    const char *value = type == OPTION_OUTPUT && command == COMMAND_RUN
                            ? options_expand_path(setting->value, (uint64_t)getpid())
                            : setting->value;
    bool path = type == OPTION_PATH || type == OPTION_PATHS || type == OPTION_OUTPUT;

    if (!path || !value || !setting->base || g_path_is_absolute(value) || strcmp(value, "-") == 0)
        return value;
    g_autofree char *joined = g_build_filename(setting->base, value, NULL);
    return intern(joined);
}

static void add_to_list(GArray *list, const struct setting *setting)
{
    guint at = list->len;

    while (at > 0 && g_array_index(list, struct setting, at - 1).layer < setting->layer)
        at--;
    g_array_insert_vals(list, at, setting, 1);
}

static const char *expected_of_switch(const char *value)
{
    return !value || strcmp(value, "yes") == 0 || strcmp(value, "no") == 0 ? NULL : "yes or no";
}

static void choose_checks(struct options *options, unsigned checks, bool on)
{
    struct check_choices *choices = &options->checks;

    choices->on = on ? choices->on | checks : choices->on & ~checks;
    choices->off = on ? choices->off & ~checks : choices->off | checks;
    options->named_checks &= choices->on;
}

static const char *expected_of_checks(void)
{
    g_autoptr(GString) names = g_string_new("all, or some of ");

    for (enum check check = 0; check < CHECK_COUNT; check++)
        g_string_append_printf(names, "%s%s", check ? "," : "", check_words(check)->name);
    return intern(names->str);
}

/* Valgrind makes the `host` check, so --no-check=host means --native. */
static const char *store_checks(struct options *options, const char *names, bool on)
{
    g_auto(GStrv) words = g_strsplit(names, ",", -1);

    for (char **word = words; *word; word++) {
        enum check check = check_named(*word);
        bool all = strcmp(*word, "all") == 0;
        if (!all && check == CHECK_COUNT)
            return expected_of_checks();
        unsigned every = on ? CHECKS_OF_ALL : CHECK_BIT(CHECK_COUNT) - 1;
        choose_checks(options, all ? every : CHECK_BIT(check), on);
        if (on && !all)
            options->named_checks |= CHECK_BIT(check);
        if (check == CHECK_HOST || (all && !on))
            options->native = !on;
    }
    return NULL;
}

/* Returns what a bad value should have been, or NULL. */
static const char *store(struct options *options, const struct setting *setting)
{
    static const char *const colors[] = {"auto", "always", "never", NULL};
    void *member = (char *)options + setting->option->offset;
    const char *value = setting->value;

    switch (setting->option->type) {
    case OPTION_CHECK_FLAG:
        choose_checks(options, CHECK_BIT(check_named(setting->option->name)),
                      g_strcmp0(value, "no") != 0);
        return expected_of_switch(value);
    case OPTION_CHECKS_ON:
    case OPTION_CHECKS_OFF:
        return store_checks(options, value, setting->option->type == OPTION_CHECKS_ON);
    case OPTION_FLAG:
        *(bool *)member = g_strcmp0(value, "no") != 0;
        return expected_of_switch(value);
    case OPTION_CHOICE:
        *(enum choice *)member = g_strcmp0(value, "no") == 0 ? CHOICE_NO : CHOICE_YES;
        return expected_of_switch(value);
    case OPTION_LIST:
    case OPTION_PATHS:
        add_to_list(*(GArray **)member, setting);
        return NULL;
    case OPTION_VERDICTS:
        return options_parse_set(value, OPTION_VERDICTS, member)
                   ? NULL
                   : "all, none, or some of user,suspect,held,vendor,system,suppressed";
    case OPTION_LEAK_KINDS:
        return options_parse_set(value, OPTION_LEAK_KINDS, member)
                   ? NULL
                   : "all, none, or some of definite,indirect,possible,reachable";
    case OPTION_CALLERS:
        return g_ascii_string_to_unsigned(value, 10, 1, MOST_CALLERS, member, NULL) ? NULL
                                                                                    : "1 to 500";
    case OPTION_SECONDS:
        return g_ascii_string_to_unsigned(value, 10, 0, G_MAXINT32, member, NULL)
                   ? NULL
                   : "a whole number of seconds";
    case OPTION_SIZE:
        return parse_size(value, member) ? NULL : "a size, like 65536, 512M or 1.5G";
    case OPTION_ITERATIONS:
        return parse_iterations(value, member) ? NULL : "two numbers, the smaller first, like 3,30";
    case OPTION_FORMAT:
        *(const char **)member = value;
        return format_writer(value) ? NULL : format_names();
    case OPTION_COLOR:
        *(const char **)member = value;
        return g_strv_contains(colors, value) ? NULL : "auto, always or never";
    default:
        *(const char **)member = value;
        return value ? NULL : "a path whose %q{VARIABLE} is set";
    }
}

static bool apply(struct options *options, const struct setting *given, GError **error)
{
    const struct option_spec *option = given->option;
    const char *origin = given->origin ? intern_printf("%s: ", given->origin) : "";
    struct setting setting = *given;

    if (!option_is_switch(option) && (!given->value || !*given->value))
        return fail(error, "%s--%s needs a value", origin, option->name);
    setting.value = resolve_value(given, options->command);
    const char *expected = store(options, &setting);
    return !expected || fail(error, "%s%s: expected %s", origin, setting_text(given), expected);
}

static GArray *new_list(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct setting));
}

bool options_resolve(struct options *options, enum command_id command, const GArray *settings,
                     GError **error)
{
    *options = (struct options){
        .command = command,
        .settings = settings,
        .format = "text",
        .color = "auto",
        .show = VERDICTS_OF_THE_USER,
        .fail_on = VERDICTS_OF_THE_USER,
        .leak_kinds = LEAK_DEFINITE | LEAK_INDIRECT | LEAK_POSSIBLE,
        .rules = new_list(),
        .suppressions = new_list(),
        .references = new_list(),
        .baselines = new_list(),
        .against = new_list(),
        .valgrind = "valgrind",
        .valgrind_options = new_list(),
        .wait_seconds = DEFAULT_WAIT_SECONDS,
        .callers = DEFAULT_CALLERS,
    };
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        for (guint i = 0; i < settings->len; i++) {
            const struct setting *setting = &g_array_index(settings, struct setting, i);
            if (setting->layer == layer && !apply(options, setting, error))
                return false;
        }
    }
    return true;
}

bool options_load(struct options *options, enum command_id command, GArray *settings,
                  GError **error)
{
    struct settings_file file = {0};

    *options = (struct options){0};
    /* --help must work even if the settings are wrong. */
    bool wanted =
        !settings_have_flag(settings, "help") && !settings_have_flag(settings, "no-config");
    if (wanted && !settings_add_variable(settings, command, error))
        return false;
    if (wanted && !settings_have_flag(settings, "no-config"))
        file = settings_file_find();
    if ((file.path && !file.ignored && !settings_file_read(settings, command, file.path, error)) ||
        !options_resolve(options, command, settings, error))
        return false;
    options->settings_file = file;
    return true;
}

void options_clear(struct options *options)
{
    g_clear_pointer(&options->rules, g_array_unref);
    g_clear_pointer(&options->suppressions, g_array_unref);
    g_clear_pointer(&options->references, g_array_unref);
    g_clear_pointer(&options->baselines, g_array_unref);
    g_clear_pointer(&options->against, g_array_unref);
    g_clear_pointer(&options->valgrind_options, g_array_unref);
}

const char **options_values(const GArray *list, bool kept)
{
    const char **values = g_new0(const char *, list->len + 1);
    guint count = 0;

    for (enum layer layer = 0; layer < LAYER_COUNT; layer++)
        for (guint i = 0; (layer == LAYER_SAVED_RUN) == kept && i < list->len; i++)
            if (g_array_index(list, struct setting, i).layer == layer)
                values[count++] = g_array_index(list, struct setting, i).value;
    return values;
}

static bool is_about(const GError *error, const char *subject)
{
    return subject && g_str_has_prefix(error->message, subject) &&
           error->message[strlen(subject)] == ':';
}

void options_locate_error(const struct options *options, GError **error)
{
    for (guint i = 0; *error && i < options->settings->len; i++) {
        const struct setting *setting = &g_array_index(options->settings, struct setting, i);
        if (setting->origin && (is_about(*error, resolve_value(setting, options->command)) ||
                                is_about(*error, setting_text(setting)))) {
            g_prefix_error(error, "%s: ", setting->origin);
            return;
        }
    }
}
