/* SPDX-License-Identifier: MIT */
#include "cli/settings.h"

#include "store/saved_run.h"
#include "util/array.h"
#include "util/diag.h"
#include "util/text.h"
#include "util/words.h"

#include <getopt.h>
#include <string.h>

#define FIRST_LONG_CODE 256

static GArray *long_options(enum command_id command)
{
    GArray *longs = g_array_new(TRUE, TRUE, sizeof(struct option));

    for (const struct option_spec *spec = option_table; spec->name; spec++) {
        int argument = option_is_switch(spec) ? optional_argument : required_argument;
        struct option option = {spec->name, argument, NULL,
                                FIRST_LONG_CODE + (int)(spec - option_table)};
        if (spec->commands & command)
            g_array_append_val(longs, option);
    }
    return longs;
}

bool settings_add_command_line(GArray *settings, enum command_id command, int argc, char **argv,
                               int *operands, GError **error)
{
    g_autoptr(GArray) longs = long_options(command);
    const struct option_spec *output = option_find("output");
    /* For `run`, the '+' stops parsing at the program's name: the rest are its arguments. */
    const char *shorts = command == COMMAND_RUN       ? "+:ho:"
                         : output->commands & command ? ":ho:"
                                                      : ":h";

    for (int code; (code = getopt_long(argc, argv, shorts, (void *)longs->data, NULL)) != -1;) {
        if (code == ':')
            return fail(error, "%s needs a value", argv[optind - 1]);
        if (code == '?' && optopt && optopt < FIRST_LONG_CODE)
            return fail(error, "unknown option '-%c'", optopt);
        if (code == '?')
            return fail(error, "unknown option '%s'", argv[optind - 1]);
        struct setting setting = {
            .option = code == 'o'   ? output
                      : code == 'h' ? option_find("help")
                                    : &option_table[code - FIRST_LONG_CODE],
            .layer = LAYER_COMMAND_LINE,
        };
        setting.value = code == 'h' ? NULL : intern(optarg);
        g_array_append_val(settings, setting);
    }
    *operands = optind;
    return true;
}

bool settings_add_saved_run(GArray *settings, enum command_id command, const struct run *run,
                            GError **error)
{
    const char *origin = intern_printf("%s/" SAVED_RUN, run->directory);

    FOR_EACH(const char, word, run->settings) {
        g_auto(GStrv) parts = g_strsplit(word, "=", 2);
        const struct option_spec *option =
            g_str_has_prefix(word, "--") ? option_find(parts[0] + 2) : NULL;
        if (!option || !option_is_kept(option) || strchr(word, '/'))
            return fail(error, "%s: '%.80s' is no setting that a saved run keeps", origin, word);
        /* The run's files may have been gzipped since it was saved. */
        g_autofree char *file = parts[1] ? saved_run_find(run->directory, parts[1]) : NULL;
        struct setting setting = {option, intern(file ? text_base_name(file) : parts[1]),
                                  LAYER_SAVED_RUN, origin, run->directory};
        /* A baseline applies only to commands that take one. Other settings apply to all. */
        if ((option->commands & command) || option != option_find("baseline"))
            g_array_append_val(settings, setting);
    }
    return true;
}

const struct option_spec *settings_find_option(const char *name)
{
    if (strcmp(name, "-o") == 0)
        return option_find("output");
    return g_str_has_prefix(name, "--") ? option_find(name + 2) : NULL;
}

bool settings_add_named(GArray *settings, enum command_id command, struct setting setting,
                        const char *name, GError **error)
{
    setting.option = settings_find_option(name);
    if (!setting.option && *name != '-')
        return fail(error, "%s: '%.80s' is no option; those start with --", setting.origin, name);
    if (!setting.option)
        return fail(error, "%s: unknown option '%.80s'", setting.origin, name);
    if (setting.option == option_find("help") ||
        (setting.option == option_find("no-config") && setting.layer == LAYER_FILE))
        return fail(error, "%s: %s belongs on the command line", setting.origin, name);
    if (setting.option->commands & command)
        g_array_append_val(settings, setting);
    return true;
}

bool settings_add_variable(GArray *settings, enum command_id command, GError **error)
{
    g_auto(GStrv) words = words_of_variable(SETTINGS_VARIABLE, error);

    for (char **word = words; word && *word; word++) {
        g_autofree char *name = g_strndup(*word, strcspn(*word, "="));
        const struct option_spec *option = settings_find_option(name);
        const char *rest = *word + strlen(name);
        struct setting setting = {.layer = LAYER_VARIABLE, .origin = SETTINGS_VARIABLE};
        if (*rest)
            setting.value = intern(rest + 1);
        else if (option && !option_is_switch(option) && word[1])
            setting.value = intern(*++word);
        if (!settings_add_named(settings, command, setting, name, error))
            return false;
    }
    return words != NULL;
}

bool settings_have_flag(const GArray *settings, const char *name)
{
    const struct option_spec *flag = option_find(name);
    const struct setting *strongest = NULL;

    for (guint i = 0; i < settings->len; i++) {
        const struct setting *setting = &g_array_index(settings, struct setting, i);
        if (setting->option == flag && (!strongest || setting->layer >= strongest->layer))
            strongest = setting;
    }
    return strongest && g_strcmp0(strongest->value, "no") != 0;
}

const char *setting_text(const struct setting *setting)
{
    return intern_printf("--%s%s%s", setting->option->name, setting->value ? "=" : "",
                         setting->value ? setting->value : "");
}
